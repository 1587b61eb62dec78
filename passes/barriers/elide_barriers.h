#pragma once

#include "ir/graph/module.h"

namespace weir {

class Remarks;

/// Drops the barriers that the GC model's elision rules show to be unnecessary.
void elideBarriers(const Module& module, Function& function, Remarks* remarks);

}  // namespace weir
