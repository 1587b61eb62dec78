#pragma once

#include <stdexcept>
#include <utility>

#include <absl/status/statusor.h>
#include <fmt/core.h>

namespace weir::jvm {

/// Something that Java code cannot catch: a bad class file, a missing class, a thing out of scope.
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

inline void check(const absl::Status& status) {
  if (!status.ok()) throw Error("{}", std::string(status.message()));
}

template <typename T>
T check(absl::StatusOr<T> result) {
  check(result.status());
  return *std::move(result);
}

}  // namespace weir::jvm
