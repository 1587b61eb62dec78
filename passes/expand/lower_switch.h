#pragma once

#include "ir/graph/builder.h"

namespace weir {

/// Replaces a switch by branches and jump tables.
void lowerSwitch(Builder& builder, NodeId id);

}  // namespace weir
