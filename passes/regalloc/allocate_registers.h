#pragma once

#include "backend/allocation.h"

namespace weir::regalloc {

/// Gives each operand a register, and returns the moves, slots and roots that go with them.
backend::Allocation allocateRegisters(backend::MachineFunction& function,
                                      const backend::RegisterFacts& registers);

}  // namespace weir::regalloc
