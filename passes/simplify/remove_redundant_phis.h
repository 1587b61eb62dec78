#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Replaces each phi, or cycle of phis, that only one value can reach. True if there was one.
bool removeRedundantPhis(Function& function);

}  // namespace weir
