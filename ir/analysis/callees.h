#pragma once

#include <vector>

#include "ir/graph/module.h"

namespace weir {

/// `root` and every function that it can reach through calls, in the module's order.
std::vector<FunctionId> withCallees(const Module& module, FunctionId root);

}  // namespace weir
