#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Marks the calls that cannot reach a safepoint. They need no stack map and no poll, and do not
/// end a coalesced area.
void markLeafCalls(Module& module);

}  // namespace weir
