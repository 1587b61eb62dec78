#pragma once

#include "passes/regalloc/liveness.h"

namespace weir::regalloc {

/// Lets a phi and its arguments have one spill slot where they are never live at once, so that a
/// spilled value passes through a merge without being copied.
class SharedSlots {
 public:
  SharedSlots(const MachineFunction& function, const Liveness& liveness);

  /// The same for all values that share a slot.
  ValueId ownerOf(ValueId value) const { return owners_.covers(value) ? owners_[value] : value; }
  bool share(ValueId a, ValueId b) const { return ownerOf(a) == ownerOf(b); }

 private:
  IdVector<ValueId, ValueId> owners_;
};

}  // namespace weir::regalloc
