#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::model {

/// Thrown while a model is made, and turned into a status at createModel's boundary.
struct Error {
  /// Such as "objects" or "barrier 'satb'", which is also its key in ModelOrigin::lines.
  std::string part;
  std::string message;
  uint32_t line = 0;  // In the bodies, if the fault is in one.
};

inline std::string partName(std::string_view what, std::string_view name) {
  return std::string(what) + " '" + std::string(name) + "'";
}

}  // namespace weir::model
