#pragma once

#include <absl/status/status.h>

#include "ir/graph/module.h"

namespace weir {

/// Checks edges, types, dominance, and that nothing remains which the function's stage rules out.
absl::Status verify(const Module& module, const Function& function);

/// The last stage at which `node` may appear.
Stage lastStageOf(const Node& node);

}  // namespace weir
