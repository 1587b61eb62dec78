#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "passes/regalloc/shared_slots.h"

namespace weir::regalloc {

/// Moves each value's stores to its definition where that runs less often, and gives slots to the
/// values that need one. `registerOfPhi` is None for a phi that starts in its slot.
void placeSpills(const MachineFunction& function, const Liveness& liveness,
                 const SharedSlots& slots, Allocation& allocation,
                 llvm::function_ref<Register(ValueId)> registerOfPhi);

}  // namespace weir::regalloc
