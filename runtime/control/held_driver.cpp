#include "runtime/control/held_driver.h"

#include <algorithm>
#include <array>
#include <limits>

namespace weir::runtime {
namespace {

Phase phaseFor(HeldPhase held, const Options& options) {
  constexpr std::array kPhases = {Phase::Idle, Phase::Marking, Phase::Evacuation,
                                  Phase::UpdateRefs};
  return kPhases[static_cast<size_t>(phaseHeldBy(options.collector, held))];
}

// Starts with the fullest, so that most of a small heap takes part.
void chooseEveryOther(std::vector<Candidate>& candidates) {
  std::ranges::sort(candidates, std::greater(), &Candidate::liveBytes);
  const size_t kept = (candidates.size() + 1) / 2;
  for (size_t index = 0; index < kept; ++index) candidates[index] = candidates[2 * index];
  candidates.resize(kept);
}

}  // namespace

HeldDriver::HeldDriver(Context& context, HeldPhase phase)
    : Driver(context), held_(phaseFor(phase, context.options)) {
  enterAfresh(0);  // No thread is attached yet, so this needs no pause.
}

absl::Status HeldDriver::holdPhase(HeldPhase phase) {
  const auto lock = lockCollector();
  const Pause pause(context_, PauseKind::Hold);
  held_ = phaseFor(phase, context_.options);
  enterAfresh(0);
  return absl::OkStatus();
}

void HeldDriver::runFullCollection(size_t size) {
  Driver::runFullCollection(size);
  enterAfresh(size);
}

void HeldDriver::onSafepoint(ThreadState& /*thread*/, size_t size) {
  const auto due = [this] { return context_.heap.bytesAllocated() > nextEntry_; };
  if (size == 0 || !due()) return;
  const auto lock = lockCollector();
  if (!due()) return;
  const Pause pause(context_, PauseKind::Hold);
  enterAfresh(size);
}

// There is no collector thread, so the mutator does the marking that it has caused.
void HeldDriver::onObjectsLogged() {
  if (const auto lock = tryLockCollector()) context_.marker.drain({});
}

void HeldDriver::enterAfresh(size_t spareBytes) {
  // A held marking is never trusted, so code with no SATB barriers can be timed under it.
  if (cycle_.phase() == Phase::Marking) cycle_.abandon();
  runUntil(Phase::Idle, spareBytes);
  runUntil(held_, spareBytes);
  if (held_ == Phase::Evacuation) {
    cycle_.evacuateIf([copy = true](Address) mutable { return copy = !copy; });
  }
  const size_t allocated = context_.heap.bytesAllocated();
  nextEntry_ = held_ == Phase::Idle ? std::numeric_limits<size_t>::max()
                                    : std::max(2 * allocated, size_t{1}) - 1;
}

void HeldDriver::runUntil(Phase phase, size_t spareBytes) {
  while (cycle_.phase() != phase) {
    cycle_.work(chooseEveryOther, spareBytes);
    cycle_.advance();
    cycle_.reclaim();
  }
}

}  // namespace weir::runtime
