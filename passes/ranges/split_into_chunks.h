#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Turns each unchecked `fill` and `copy` into chunks that reach no safepoint, with polls between.
void splitIntoChunks(const Module& module, Function& function);

}  // namespace weir
