#pragma once

#include "ir/analysis/cfg.h"
#include "ir/graph/module.h"

namespace weir {

/// Turns a branch whose arms only choose between cheap values into conditional moves.
/// Gives whether it converted any.
bool convertToSelects(const Module& module, Function& function, const Cfg& cfg);

}  // namespace weir
