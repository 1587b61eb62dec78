#pragma once

#include "ir/graph/builder.h"
#include "ir/graph/module.h"

namespace weir {

/// Ends the builder's region with a copy of `callee`, whose returns jump to `exit`. If the callee
/// has a result, `exit` has one phi for it. The callee has frequencies.
void inlineUntil(Builder& builder, const Function& callee, llvm::ArrayRef<NodeId> arguments,
                 RegionId exit);

/// Puts a copy of `callee` before `site`, and returns its result. The builder is left at `site`.
///
/// The region is split at `site`, so working from its end to its start takes linear time.
NodeId inlineBefore(Builder& builder, NodeId site, const Function& callee,
                    llvm::ArrayRef<NodeId> arguments);

/// Replaces `site` by `result`, or removes it if it has no value.
void replaceSite(Function& function, NodeId site, NodeId result);

}  // namespace weir
