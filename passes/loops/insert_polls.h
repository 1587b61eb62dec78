#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Makes sure that no loop or recursion runs long without a poll. Fills become loops first.
void insertPolls(const Module& module, Function& function);

}  // namespace weir
