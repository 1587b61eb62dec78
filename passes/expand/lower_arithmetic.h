#pragma once

#include "ir/graph/builder.h"

namespace weir {

/// Replaces a node for which isComposite() holds by arithmetic that every back end selects.
void lowerArithmetic(Builder& builder, NodeId id);

}  // namespace weir
