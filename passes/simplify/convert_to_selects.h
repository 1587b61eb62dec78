#pragma once

#include "ir/analysis/cfg.h"

namespace weir {

/// Turns a branch whose arms only choose between cheap values into conditional moves.
void convertToSelects(Function& function, const Cfg& cfg);

}  // namespace weir
