#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir {

enum class RefMode : uint8_t { Wide, Unscaled, Shifted, Based };
inline constexpr std::array<std::string_view, 4> kRefModeNames = {"wide", "unscaled", "shifted",
                                                                  "based"};

/// How the heap stores a reference. Null is 0 in every mode.
struct RefEncoding {
  static constexpr unsigned kShift = 3;

  RefMode mode = RefMode::Unscaled;
  uint64_t base = 0;  // Zero unless the mode is Based; no object lies at this address.

  /// Log2 of the size of a stored reference.
  constexpr unsigned sizeShift() const { return mode == RefMode::Wide ? 3 : 2; }

  /// Whether a stored reference, zero-extended, equals the address.
  constexpr bool isIdentity() const { return mode == RefMode::Wide || mode == RefMode::Unscaled; }

  constexpr uint64_t encode(uint64_t address) const {
    return isIdentity() || address == 0 ? address : (address - base) >> kShift;
  }
  constexpr uint64_t decode(uint64_t narrow) const {
    return isIdentity() || narrow == 0 ? narrow : (narrow << kShift) + base;
  }
};

}  // namespace weir
