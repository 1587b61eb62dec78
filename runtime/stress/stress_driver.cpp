#include "runtime/stress/stress_driver.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <fmt/core.h>

#include "runtime/concurrent/evacuation.h"
#include "runtime/full/full_collection.h"
#include "runtime/marking/satb.h"

namespace weir::runtime {
namespace {

// In objects verified. A heap of a few dozen gets a step at every safepoint.
constexpr int64_t kCreditPerSafepoint = 128;

// Even an empty heap's step takes time, so in a long run the steps come ever further apart.
constexpr int64_t kStepsPerSurcharge = 16;

constexpr std::array<std::string_view, 3> kUseNames = {"read of", "write to", "store of"};

}  // namespace

StressDriver::StressDriver(Context& context)
    : Driver(context),
      verifier_(context, cycle_),
      cardVerifier_(context.heap),
      random_(context.options.seed) {}

uint64_t StressDriver::randomBelow(uint64_t bound) {
  const std::lock_guard lock(randomMutex_);
  return random_() % bound;
}

void StressDriver::onAttach(ThreadState& thread) { context_.threads.setAlwaysPoll(thread, true); }

size_t StressDriver::nextBufferSize(const ThreadState& /*thread*/) {
  return takesEverySlowPath() ? 0 : randomBelow(32) * kWordSize;
}

size_t StressDriver::nextSatbLimit(size_t /*entries*/) { return 1 + randomBelow(16); }

void StressDriver::onSafepoint(ThreadState& thread, size_t /*size*/) {
  // Nothing counts the polls that are not taken, so they stay off until the next slow allocation.
  context_.threads.setAlwaysPoll(thread, takesEverySlowPath() || !oneIn(16));
  credit_ += kCreditPerSafepoint;
  if (failed_ || credit_ <= 0) return;
  const auto lock = lockCollector();
  const Pause pause(context_, PauseKind::Stress);
  credit_ = -(steps_++ / kStepsPerSurcharge);
  judge([this] { takeRandomSteps(); });
}

void StressDriver::collectConcurrently() {
  const auto lock = lockCollector();
  const Pause pause(context_, PauseKind::Stress);
  judge([this] {
    if (cycle_.phase() != Phase::Idle) finishCycle();
    finishCycle();
  });
}

void StressDriver::runFullCollection(size_t /*size*/) {
  judge([this] { runtime::collectFully(context_, cycle_, /*moveLarge=*/true); });
}

void StressDriver::judge(const std::function<void()>& steps) {
  const bool hasCards = context_.heap.hasCards();
  verify();
  if (!failed_ && hasCards) report(cardVerifier_.verify());
  if (!failed_) steps();
  if (!failed_) poisonAndListUncopied();
  // The program runs on after a failure. What it logs through stale references must not be
  // followed.
  if (failed_ && cycle_.phase() == Phase::Marking) {
    context_.threads.setState(0);
    for (ThreadState* thread : context_.threads.threads()) resetSatb(*thread, context_.heap, 1);
  }
  if (failed_ || !hasCards) return;
  // A card that stayed dirty would hide the next missing mark. Only WeakRoots needs them kept.
  if (cycle_.phase() != Phase::WeakRoots) context_.heap.cleanCards();
  cardVerifier_.takeSnapshot();
}

void StressDriver::takeRandomSteps() {
  const bool hasBarriers = context_.options.collector != preset::Collector::None;
  if (oneIn(hasBarriers ? 32 : 2)) {
    runtime::collectFully(context_, cycle_, /*moveLarge=*/true);
  } else if (!hasBarriers) {
    // Sliding moves nothing below the first gap. A cycle within one pause does, with no barrier.
    finishCycle();
  } else {
    // Several at once let a short program reach the late phases.
    constexpr std::array kAdvances = {0, 0, 1, 1, 1, 1, 2, 3};
    for (int count = kAdvances[randomBelow(kAdvances.size())]; count > 0; --count) advance();
    if (!failed_) workALittle();
  }
}

void StressDriver::finishCycle() {
  do {
    advance();
  } while (cycle_.phase() != Phase::Idle && !failed_);
}

void StressDriver::advance() {
  if (failed_) return;
  const Phase before = cycle_.phase();
  work();
  if (!cycle_.finishEarly()) cycle_.advance();
  cycle_.reclaim();
  if (cycle_.phase() == before) return;
  // The last verify() saw the graph that marking begins or ends with.
  if (before == Phase::Idle) {
    verifier_.takeSnapshot();
  } else if (before == Phase::Marking) {
    report(verifier_.verifyMarks());
  } else if (cycle_.phase() == Phase::Idle) {
    verify();
  }
}

void StressDriver::work() {
  cycle_.work([this](std::vector<Candidate>& candidates) {
    std::erase_if(candidates, [this](const Candidate&) { return oneIn(8); });
  });
}

void StressDriver::workALittle() {
  switch (cycle_.phase()) {
    case Phase::Marking:
      if (oneIn(4)) context_.marker.drain({.budget = 1 + randomBelow(8)});
      break;
    case Phase::Evacuation: cycle_.evacuateIf([this](Address) { return oneIn(3); }); break;
    case Phase::UpdateRefs:
      if (oneIn(3)) cycle_.work(nullptr);
      break;
    case Phase::WeakRoots:
      // From here on, only its card mark can get a stored reference updated. But the work also
      // clears the dead weak references, so a weak load must sometimes come first.
      if (context_.heap.hasCards() && !oneIn(4)) work();
      break;
    case Phase::Idle: break;
  }
}

void StressDriver::verify() {
  if (failed_) return;
  context_.threads.retireBuffers();
  cycle_.retireCollectorBuffers();
  report(verifier_.verify());
  credit_ -= static_cast<int64_t>(verifier_.objectsWalked());
}

// Poison has to wait for a pause: until then, a Brooks read barrier's result may still be in use.
void StressDriver::poisonAndListUncopied() {
  uncopied_.clear();
  lastRead_ = 0;
  if (!cycle_.hasForwarded()) return;
  for (const Region& region : cycle_.collectionSet()) {
    context_.heap.marks().forEachObject(region.bottom, region.top, [this](Address object) {
      const uint64_t header = loadHeader(object);
      if (!isForwarded(header)) {
        uncopied_.push_back(object);
      } else if (!isPoisoned(header)) {
        poisonOriginal(context_.heap, object);
      }
    });
  }
}

void StressDriver::interfere(ThreadState& thread) {
  if (!thread.alwaysPoll && oneIn(16)) context_.threads.setAlwaysPoll(thread, true);
  if ((thread.state & kEvacuation) == 0 || failed_ || uncopied_.empty() || !oneIn(4)) return;
  // The object last read is the one that the mutator most likely still holds.
  Address object = lastRead_.exchange(0);
  if (object == 0 || oneIn(2)) object = uncopied_[randomBelow(uncopied_.size())];
  if (runtime::evacuate(context_.heap, thread.evacuationBuffer, object).copied) {
    context_.count(&Statistics::objectsEvacuatedByCollector);
  }
}

void StressDriver::chargeForFrames(size_t frames) {
  constexpr size_t kFreeFrames = 128;  // An ordinary stack must not thin out the steps.
  if (frames > kFreeFrames) credit_ -= static_cast<int64_t>(frames - kFreeFrames);
}

const char* StressDriver::findFault(const ThreadState& thread, Use use, Address object,
                                    size_t offset, size_t size) const {
  const Heap& heap = context_.heap;
  constexpr const char* kNoObject = "no object is there, so a root or a barrier is missing";
  if (!heap.contains(object) || object % kWordSize != 0 || object >= heap.regionOf(object).top) {
    return kNoObject;
  }
  const uint64_t header = loadHeader(object);
  const Layout::Kind kind = heap.types()[tagOf(header)].kind;
  if (kind == Layout::Kind::Unknown || kind == Layout::Kind::Filler) return kNoObject;
  if ((thread.state & kHasForwarded) == 0 || !heap.inCollectionSet(object)) {
    return isForwarded(header) ? "the object moved in an earlier cycle" : nullptr;
  }
  if (isPinned(header)) return nullptr;
  if (context_.options.collector != preset::Collector::Brooks) {
    return "it is in the collection set, so a load-reference barrier is missing";
  }
  if (use == Use::Write) return "it is in the collection set, so a write barrier is missing";
  if (use == Use::Store && (thread.state & kEvacuation) != 0) return nullptr;
  // An original may be read after it is copied, up to a safepoint or this thread's own write.
  const bool outdated =
      isForwarded(header) && context_.threads.threadCount() == 1 &&
      std::memcmp(pointerTo(object + offset), pointerTo(resolve(object) + offset), size) != 0;
  return isPoisoned(header) || outdated ? "the object has moved, so a read barrier is missing"
                                        : nullptr;
}

bool StressDriver::check(ThreadState& thread, Use use, Address object, size_t offset, size_t size) {
  if (object == 0) return true;
  if (const char* fault = findFault(thread, use, object, offset, size)) {
    report(absl::InternalError(fmt::format("{} the stale reference {:#x}: {}",
                                           kUseNames[static_cast<size_t>(use)], object, fault)));
    return false;
  }
  if ((thread.state & kEvacuation) != 0 && context_.heap.inCollectionSet(object))
    lastRead_ = object;
  return true;
}

void StressDriver::report(const absl::Status& status) {
  if (status.ok() || failed_.exchange(true)) return;
  const std::string message = fmt::format("heap verification failed (seed {}): {}",
                                          context_.options.seed, std::string(status.message()));
  if (!context_.options.onVerificationFailure) {
    fmt::print(stderr, "{}\n", message);
    std::abort();
  }
  context_.options.onVerificationFailure(message);
}

}  // namespace weir::runtime
