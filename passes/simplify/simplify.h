#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Peepholes, value numbering, and the removal of redundant checks, phis, branches and dead code.
void simplify(const Module& module, Function& function);

/// Joins each region to the one it jumps to, if nothing else goes there.
void mergeStraightLines(Function& function);

}  // namespace weir
