#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Inlines small callees, unless they are marked `noinline`, and those marked `inline`; then drops
/// the private functions that are no longer needed. Only source-stage functions take part.
void inlineCalls(Module& module);

}  // namespace weir
