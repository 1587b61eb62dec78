#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Hoists what loop headers repeat needlessly, and puts a fast loop in front of each counted one.
void optimizeLoops(const Module& module, Function& function);

}  // namespace weir
