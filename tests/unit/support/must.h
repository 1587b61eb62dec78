#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <absl/status/statusor.h>

namespace weir::test {

// For steps that a test only builds on. An error ends the test with its message.

inline void must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

template <typename T>
T must(absl::StatusOr<T> result) {
  must(result.status());
  return *std::move(result);
}

}  // namespace weir::test
