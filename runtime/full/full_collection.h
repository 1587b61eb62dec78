#pragma once

#include "runtime/concurrent/cycle.h"
#include "runtime/context/context.h"

namespace weir::runtime {

/// Marks and compacts the whole heap while the world is stopped. It takes over from `cycle` in any
/// phase, and leaves it idle. `moveLarge` also packs the large objects, to make room for another.
void collectFully(Context& context, Cycle& cycle, bool moveLarge);

}  // namespace weir::runtime
