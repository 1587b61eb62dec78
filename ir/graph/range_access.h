#pragma once

#include "ir/graph/function.h"

namespace weir {

/// One view of the four opcodes that write a range of elements, as positions among their inputs.
///
///   fill        array, from, to, value        copy        source, from, array, to, count
///   fill_chunk  array, from, count, value     copy_chunk  source, from, array, to, count
struct RangeAccess {
  static constexpr size_t kSource = 0;
  static constexpr size_t kSourceStart = 1;
  static constexpr size_t kValue = 3;

  explicit constexpr RangeAccess(Op op)
      : copies(readsMemory(op)), array(copies ? 2 : 0), start(array + 1), extent(copies ? 4 : 2) {}

  bool copies;
  size_t array;
  size_t start;
  size_t extent;  // The end for `fill`, and otherwise the count.
};

/// Whether `value` is known to be the length of `array`.
inline bool isLengthOf(const Function& function, NodeId value, NodeId array) {
  return (function[value].op == Op::Length && function[value].in[0] == array) ||
         (function[array].op == Op::NewArray && function[array].in[0] == value);
}

}  // namespace weir
