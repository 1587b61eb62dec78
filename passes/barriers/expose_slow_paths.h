#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Replaces each poll and allocation by the GC model's body for it. The only safepoints left are
/// then calls, and those of polls and allocations lie on cold edges that coalescing can redirect.
void exposeSlowPaths(const Module& module, Function& function);

}  // namespace weir
