#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Code that deals with the collector by hand, or may hold an object's raw address, relies on where
/// the safepoints are. So no allocation moves in its function.
bool dealsWithCollector(const Function& function, const Node& node);

/// Moves each `new` down to its first use, past the calls and allocations that make its fields.
void delayAllocations(Function& function);

}  // namespace weir
