#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Turns accesses, lengths and the initialisation of new objects into raw loads and stores, with
/// explicit encoding and decoding of references.
void lowerObjects(const Module& module, Function& function);

}  // namespace weir
