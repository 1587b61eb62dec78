#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Puts the GC model's barriers on every access and reference comparison, each as one node behind
/// its own flag.
void insertBarriers(const Module& module, Function& function);

}  // namespace weir
