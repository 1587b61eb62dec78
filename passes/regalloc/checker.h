#pragma once

#include <absl/status/status.h>

#include "backend/allocation.h"

namespace weir::regalloc {

/// Proves, without any of the allocator's analyses, that along every path each operand holds the
/// value it names, and that each safepoint lists exactly the places that hold live references.
/// A function too large for that is refused as allocateRegisters refuses one.
absl::Status checkAllocation(const backend::MachineFunction& function,
                             const backend::RegisterFacts& registers,
                             const backend::Allocation& allocation);

}  // namespace weir::regalloc
