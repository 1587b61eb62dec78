#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Code that deals with the collector by hand may rely on where the safepoints are, so no
/// allocation moves in its function.
constexpr bool dealsWithCollector(Op op) {
  return op == Op::GcFlag || op == Op::GcState || op == Op::GcCall || op == Op::Barrier ||
         op == Op::AddressOf;
}

/// Moves each `new` down to its first use, past the calls and allocations that make its fields.
void delayAllocations(Function& function);

}  // namespace weir
