#pragma once

#include "passes/loops/counted_loop.h"

namespace weir {

/// Puts an unrolled, strip-mined copy without its predictable checks in front of each loop where
/// that pays. True if there was one; the function then needs simplifying.
bool addFastLoops(Function& function, const Cfg& cfg, const Loops& loops,
                  llvm::ArrayRef<std::pair<const SimpleLoop*, CountedLoop>> candidates);

}  // namespace weir
