#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Inlines small callees, unless they are marked `noinline`. Only source-stage functions take part.
void inlineCalls(Module& module);

}  // namespace weir
