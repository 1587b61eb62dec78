#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Removes the pinned nodes and phis that no effect depends on. Unused pure nodes need no removal:
/// nothing schedules them.
void removeDeadCode(const Module& module, Function& function);

}  // namespace weir
