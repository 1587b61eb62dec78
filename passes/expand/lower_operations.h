#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Lowers what is neither an object nor a barrier, and which no back end selects: globals, the
/// exception in flight, switches and composite arithmetic.
void lowerOperations(const Module& module, Function& function);

}  // namespace weir
