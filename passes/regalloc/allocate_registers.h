#pragma once

#include <absl/status/statusor.h>

#include "backend/allocation.h"

namespace weir::regalloc {

/// Gives each operand a register, and returns the moves, slots and roots that go with them. Fails
/// if the stack maps would be too large, with a message that lacks only the function's name.
absl::StatusOr<backend::Allocation> allocateRegisters(backend::MachineFunction& function,
                                                      const backend::RegisterFacts& registers);

}  // namespace weir::regalloc
