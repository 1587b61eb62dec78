#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Merges adjacent raw stores, with nothing between them that could trap or be seen, into wide
/// ones.
void mergeStores(const Module& module, Function& function);

}  // namespace weir
