#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Where a new array's first use overwrites it, keeps only one of the two writes.
void skipZeroing(const Module& module, Function& function);

}  // namespace weir
