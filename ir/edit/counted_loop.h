#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ir/graph/builder.h"

namespace weir {

/// Inserts `for (i = from; i <u to; i += step) body(i)` before `site`, and leaves the builder at
/// `site`. The body adds no control flow.
void insertCountedLoop(Builder& builder, NodeId site, NodeId from, NodeId to, int64_t step,
                       llvm::function_ref<void(NodeId counter)> body);

}  // namespace weir
