#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ir/graph/builder.h"

namespace weir {

/// An index that is in range, as an i64 with its constant part added last, where an address can
/// take it. A positive part is split off only if `isInRange` vouches for what is left.
NodeId widenIndex(Builder& builder, NodeId index, llvm::function_ref<bool(NodeId)> isInRange = {});

/// Gives a barrier its own copy of the arithmetic that makes its offset. Shared with another
/// barrier, that would be computed in hot code for the sake of two cold paths.
void unshareOffset(Function& function, NodeId barrier);

}  // namespace weir
