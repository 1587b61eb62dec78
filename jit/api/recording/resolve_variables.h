#pragma once

#include "ir/analysis/cfg.h"
#include "jit/api/recording/recording.h"

namespace weir::recording {

/// Gives each reachable read of a variable the value that reaches it, and returns the phis that
/// this added to the recording. `flow` has the regions and edges of the reachable blocks.
std::vector<StepId> resolveVariables(Recording& recording, const Function& flow, const Cfg& cfg);

}  // namespace weir::recording
