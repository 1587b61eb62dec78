#include "runtime/stress/card_verifier.h"

#include <fmt/core.h>

namespace weir::runtime {

void CardVerifier::takeSnapshot() {
  snapshot_.clear();
  const Slots slots = heap_.slots();
  const auto copySlots = [&](Address object) {
    heap_.types().layoutOf(object).forEachSlot(
        object, [&](Address slot) { snapshot_.push_back({object, slot, slots.load(slot)}); });
  };
  for (const Region& region : heap_.usedRegions()) {
    if (region.largeObject == 0) heap_.forEachObject(region, copySlots);
    if (region.largeObject == region.bottom) copySlots(region.largeObject);
  }
}

absl::Status CardVerifier::verify() const {
  const Slots slots = heap_.slots();
  const CardTable cards = heap_.cards();
  for (const auto& [object, slot, before] : snapshot_) {
    const Address now = slots.load(slot);
    if (now == before || now == 0 || cards.isDirty(slot)) continue;
    if (heap_.types().layoutOf(object).kind == Layout::Kind::Struct && cards.isDirty(object))
      continue;
    return absl::InternalError(fmt::format(
        "offset {} of object {:#x} was stored to, but its card is clean: a card mark is missing",
        slot - object, object));
  }
  return absl::OkStatus();
}

}  // namespace weir::runtime
