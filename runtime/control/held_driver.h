// Keeps the mutators in one phase, so that its barriers can be measured and tested.
//
// Entering the phase runs the real cycle up to it, in one pause. Every other region joins the
// collection set, no slot is healed, and during evacuation half of the objects are left for the
// mutators to copy. New objects are outside all that, so the phase is entered afresh each time the
// bytes allocated have doubled: often in a tiny program, and ever more rarely in a long one.
#pragma once

#include <atomic>

#include "runtime/control/driver.h"

namespace weir::runtime {

class HeldDriver final : public Driver {
 public:
  HeldDriver(Context& context, HeldPhase phase);

  absl::Status holdPhase(HeldPhase phase) override;

 private:
  void runFullCollection(size_t size) override;
  void onSafepoint(ThreadState& thread, size_t size) override;
  void onObjectsLogged() override;

  void enterAfresh(size_t spareBytes);
  void runUntil(Phase phase, size_t spareBytes);

  Phase held_;
  std::atomic<size_t> nextEntry_ = 0;  // In terms of Heap::bytesAllocated.
};

}  // namespace weir::runtime
