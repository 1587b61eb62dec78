#pragma once

#include "ir/analysis/cfg.h"

namespace weir {

/// Gives each loop one back edge, from a new merge if it had several. Gives whether it changed any.
bool joinBackEdges(Function& function, const Cfg& cfg);

}  // namespace weir
