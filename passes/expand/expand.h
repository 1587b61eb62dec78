#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Lowers all that a back end does not select: each barrier that is left becomes its guard and its
/// body, and objects become raw memory.
void expand(const Module& module, Function& function);

}  // namespace weir
