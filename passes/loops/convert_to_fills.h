#pragma once

#include "passes/loops/counted_loop.h"

namespace weir {

/// Turns the counted loops that only store one value in adjacent elements into fills. If it returns
/// true, the analyses are stale and the function needs simplifying.
bool convertLoopsToFills(Function& function, const Cfg& cfg, const Loops& loops,
                         llvm::ArrayRef<SimpleLoop> candidates);

}  // namespace weir
