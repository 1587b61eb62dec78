#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace weir {

/// The spelling of an enumerator, from a table in the enum's order.
template <typename Names, typename Enum>
constexpr std::string_view nameIn(const Names& names, Enum value) {
  return names[static_cast<size_t>(value)];
}

template <typename Enum, typename Names>
constexpr std::optional<Enum> findIn(const Names& names, std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace weir
