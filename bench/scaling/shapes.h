#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weir::bench {

/// A family of programs that grows in one direction.
struct Shape {
  std::string_view name;
  /// The text of a program with `count` repeats of the shape's unit.
  std::string (*write)(size_t count);
  size_t instructionsPerUnit;
};

std::span<const Shape> allShapes();

}  // namespace weir::bench
