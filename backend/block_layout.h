#pragma once

#include <vector>

#include "backend/machine_function.h"
#include "ir/analysis/cfg.h"

namespace weir::backend {

/// Gives `machine` its blocks, hot ones first, and its edges, but no instructions. Returns, for
/// each edge, which input of its target's phis it passes.
std::vector<uint32_t> layOutBlocks(const Function& function, const Cfg& cfg,
                                   MachineFunction& machine);

}  // namespace weir::backend
