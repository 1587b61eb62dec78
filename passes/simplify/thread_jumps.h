#pragma once

#include "ir/graph/function.h"

namespace weir {

/// Sends an edge past a branch that its arguments decide, as those from an inlined predicate do.
/// Gives whether it changed anything; if so, it leaves phis and constants to fold.
bool threadJumps(Function& function);

}  // namespace weir
