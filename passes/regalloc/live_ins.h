#pragma once

#include "passes/regalloc/liveness.h"

namespace weir::regalloc {

/// Fills in where each value is defined, which values are residents, and the live-in sets. Returns
/// the first block that uses each value; being passed to a phi does not count.
IdVector<ValueId, uint32_t> findLiveIns(const MachineFunction& function, Liveness& liveness);

}  // namespace weir::regalloc
