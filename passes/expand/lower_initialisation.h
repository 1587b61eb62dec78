#pragma once

#include "ir/graph/builder.h"
#include "ir/graph/module.h"

namespace weir {

/// Writes the header of an `init` or `init_array` and zeroes the object, and returns its reference.
/// The accesses after it are already raw.
NodeId lowerInitialisation(const Module& module, Builder& builder, NodeId id);

}  // namespace weir
