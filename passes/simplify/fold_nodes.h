#pragma once

#include "ir/analysis/cfg.h"
#include "ir/graph/module.h"

namespace weir {

/// One walk in dominance order that folds and numbers every value, and drops the checks and
/// branches whose outcome is known. True if it removed an edge; the caller then removes the
/// regions that became unreachable.
bool foldNodes(const Module& module, Function& function, const Cfg& cfg);

/// branch !c, a, b => branch c, b, a
void dropNegation(Function& function, RegionId region);

}  // namespace weir
