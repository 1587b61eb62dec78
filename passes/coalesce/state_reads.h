#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ir/analysis/region_order.h"
#include "ir/graph/module.h"

namespace weir {

/// Visits every pinned node with the `gc.state` that is current there: one that was read on every
/// path since the last safepoint, or None. `visit` returns the one that is current afterwards.
void walkWithCurrentState(const Module& module, Function& function,
                          llvm::function_ref<NodeId(NodeId node, NodeId current)> visit);

}  // namespace weir
