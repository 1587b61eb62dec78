#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Keeps the fields of a new struct in values, and allocates it only on the cold paths, if any, on
/// which it escapes. Other structs are allocated as late as they can be.
void replaceScalars(const Module& module, Function& function);

}  // namespace weir
