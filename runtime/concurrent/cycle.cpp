#include "runtime/concurrent/cycle.h"

#include <array>
#include <utility>

#include "runtime/concurrent/evacuation.h"
#include "runtime/marking/satb.h"

namespace weir::runtime {
namespace {

constexpr std::array<StateMask, 5> kPhaseStates = {
    0, kMarking, kWeakRoots, kHasForwarded | kEvacuation, kHasForwarded | kUpdateRefs};

// One logged reference can lead to most of the heap, so the pause that ends marking gives up here.
constexpr size_t kPauseMarkingBudget = 2048;

// Copies leave gaps at the ends of buffers and regions.
size_t regionsForCopies(size_t liveBytes) { return regionsFor(liveBytes + (liveBytes / 4)); }

}  // namespace

void Cycle::work(const CollectionSetChooser& choose, size_t spareBytes) {
  switch (phase_) {
    case Phase::Idle: heap_.clearMarks(); break;
    case Phase::Marking:
      context_.marker.drain({.workers = context_.concurrentWorkers(), .cancel = &cancelRequests_});
      break;
    case Phase::WeakRoots:
      if (std::exchange(hasChosen_, true)) break;
      context_.count(&Statistics::weakReferencesCleared, context_.marker.clearWeakReferences());
      chooseCollectionSet(choose, spareBytes);
      if (heap_.hasCards()) dirtyCardsIntoCollectionSet();
      break;
    case Phase::Evacuation: evacuateRegions(context_.concurrentWorkers(), nullptr); break;
    case Phase::UpdateRefs: updateReferences(context_.concurrentWorkers()); break;
  }
}

void Cycle::advance() {
  switch (phase_) {
    case Phase::Idle: startMarking(); break;
    case Phase::Marking: finishMarking(); break;
    case Phase::WeakRoots: heap_.hasCards() ? compactInPause() : startEvacuation(); break;
    case Phase::Evacuation:
      context_.threads.retireBuffers();
      retireCollectorBuffers();
      heap_.reserveForEvacuation(0);
      updateSerial_ = heap_.closeOpenRegions();
      enter(Phase::UpdateRefs);
      break;
    case Phase::UpdateRefs:
      context_.threads.visitRoots(resolve);
      context_.count(&Statistics::cycles);
      enter(Phase::Idle);
      break;
  }
}

bool Cycle::finishEarly() {
  if (phase_ != Phase::WeakRoots || !collectionSet_.empty()) return false;
  context_.count(&Statistics::cycles);
  enter(Phase::Idle);
  return true;
}

void Cycle::reclaim() {
  heap_.release(std::exchange(dead_, {}));
  if (phase_ == Phase::Evacuation) heap_.reserveForEvacuation(std::exchange(regionsNeeded_, 0));
  if (phase_ == Phase::Idle) releaseCollectionSet();
}

void Cycle::abandon() {
  context_.marker.reset();
  retireCollectorBuffers();
  heap_.reserveForEvacuation(0);
  dead_.clear();
  collectionSet_.clear();
  enter(Phase::Idle);
}

void Cycle::enter(Phase phase) {
  phase_ = phase;
  slotsAreUpdated_ = hasChosen_ = false;
  heap_.allocateMarked(phase == Phase::Marking || phase == Phase::WeakRoots);
  context_.threads.setState(kPhaseStates[static_cast<size_t>(phase)]);
}

void Cycle::startMarking() {
  // An abandoned marking leaves entries behind, and so may a hand-written barrier.
  for (ThreadState* thread : context_.threads.threads()) {
    resetSatb(*thread, heap_, satbLimit(*thread, heap_));
  }
  context_.threads.retireBuffers();
  markSerial_ = heap_.closeOpenRegions();
  std::vector<Address> roots;
  context_.threads.visitRoots([&](Address object) { return roots.emplace_back(object); });
  context_.marker.add(roots);
  enter(Phase::Marking);
}

// The roots need no second look: what they hold was in the snapshot, is new, or came from a weak
// load, which logged it.
void Cycle::finishMarking() {
  for (ThreadState* thread : context_.threads.threads()) flushSatb(*thread, heap_, context_.marker);
  if (!context_.marker.drain({.budget = kPauseMarkingBudget})) return;
  enter(Phase::WeakRoots);
  if (!heap_.hasCards()) return;
  context_.threads.retireBuffers();
  cardSerial_ = heap_.closeOpenRegions();
  heap_.cleanCards();
}

void Cycle::chooseCollectionSet(const CollectionSetChooser& choose, size_t spareBytes) {
  const MarkBitmap marks = heap_.marks();
  std::vector<Candidate> candidates;
  for (const Region& region : heap_.usedRegions()) {
    if (region.serial >= markSerial_) continue;
    if (region.largeObject != 0) {
      if (!marks.isMarked(region.largeObject)) dead_.push_back(region);
    } else if (const size_t live = marks.liveBytes(region.bottom, region.top); live != 0) {
      candidates.push_back({region, live});
    } else {
      dead_.push_back(region);
    }
  }
  choose(candidates);

  // Half of the free regions stay with the mutators, who allocate until the cycle ends.
  const size_t free = heap_.freeRegions() + dead_.size();
  const size_t room = (free - std::min(free, regionsFor(spareBytes))) / 2;
  size_t liveBytes = 0;
  for (const Candidate& candidate : candidates) {
    if (regionsForCopies(liveBytes + candidate.liveBytes) > room) break;
    liveBytes += candidate.liveBytes;
    collectionSet_.push_back(candidate.region);
    heap_.setInCollectionSet(candidate.region, true);
  }
  regionsNeeded_ = regionsForCopies(liveBytes);
  holdsPinned_.assign(heap_.regionCount(), 0);
  buffers_.resize(context_.options.workers);
}

// With `onDirtyCards` it may leave out an object, or a slot of a large one, whose cards are clean.
template <typename Visit>
void Cycle::forEachLiveSlot(const Region& region, bool onDirtyCards, Visit visit) const {
  const CardTable cards = heap_.cards();
  if (onDirtyCards && !cards.anyIsDirty(region.bottom, region.bottom + kRegionSize)) return;
  const auto visitObject = [&](Address object) {
    const uint64_t header = loadHeader(object);
    if (isForwarded(header)) return;
    const Layout& layout = heap_.types()[tagOf(header)];
    if (!onDirtyCards || cards.anyIsDirty(object, object + layout.sizeOf(object)))
      layout.forEachSlot(object, visit);
  };
  if (region.largeObject != 0) {
    heap_.forEachLargeSlot(region, [&](Address slot) {
      if (!onDirtyCards || cards.isDirty(slot)) visit(slot);
    });
  } else if (region.serial < markSerial_) {
    heap_.marks().forEachObject(region.bottom, region.top, visitObject);
  } else {
    heap_.forEachObject(region, visitObject);
  }
}

void Cycle::dirtyCardsIntoCollectionSet() {
  if (collectionSet_.empty()) return;
  std::vector<Region> regions = heap_.usedRegions();
  std::erase_if(regions, [this](const Region& region) {
    const bool isDead = region.largeObject != 0 && !heap_.marks().isMarked(region.largeObject);
    return region.serial >= cardSerial_ || isDead || heap_.inCollectionSet(region.bottom);
  });
  const Slots slots = heap_.slots();
  const CardTable cards = heap_.cards();
  context_.workers.forEach(context_.concurrentWorkers(), regions.size(),
                           [&](size_t index, unsigned) {
                             if (cancelled()) return;
                             forEachLiveSlot(regions[index], false, [&](Address slot) {
                               const Address object = slots.load(slot);
                               if (object != 0 && heap_.inCollectionSet(object)) cards.dirty(slot);
                             });
                           });
}

void Cycle::compactInPause() {
  isCompacting_ = true;
  heap_.release(std::exchange(dead_, {}));
  enter(Phase::Evacuation);
  evacuateRegions(context_.fullWorkers(), nullptr);
  advance();
  updateReferences(context_.fullWorkers());
  advance();
  isCompacting_ = false;
}

void Cycle::startEvacuation() {
  enter(Phase::Evacuation);
  // Brooks barriers act on each use, so there a root may point at either copy.
  if (context_.options.collector == preset::Collector::Brooks) return;
  // Freeing takes time, so it normally waits until after the pause.
  if (heap_.freeRegions() == 0) heap_.release(std::exchange(dead_, {}));
  uint64_t copies = 0;
  context_.threads.visitRoots([&](Address object) {
    if (!heap_.inCollectionSet(object)) return object;
    const Evacuated result = evacuate(heap_, buffers_[0], object);
    copies += result.copied ? 1 : 0;
    return result.object;
  });
  context_.count(&Statistics::objectsEvacuatedByCollector, copies);
}

void Cycle::evacuateIf(const std::function<bool(Address)>& wanted) { evacuateRegions(1, wanted); }

void Cycle::evacuateRegions(unsigned workers, const std::function<bool(Address)>& wanted) {
  context_.workers.forEach(workers, collectionSet_.size(), [&](size_t index, unsigned worker) {
    if (cancelled()) return;
    const Region& region = collectionSet_[index];
    Buffer buffer = buffers_[worker];
    uint64_t copies = 0;
    heap_.marks().forEachObject(region.bottom, region.top, [&](Address object) {
      if (wanted && !wanted(object)) return;
      const Evacuated result = evacuate(heap_, buffer, object);
      copies += result.copied ? 1 : 0;
      if (result.object == object) holdsPinned_[heap_.indexOf(object)] = 1;
    });
    buffers_[worker] = buffer;
    context_.count(&Statistics::objectsEvacuatedByCollector, copies);
  });
}

void Cycle::retireCollectorBuffers() {
  for (Buffer& buffer : buffers_) Heap::retire(std::exchange(buffer, {}));
}

void Cycle::updateReferences(unsigned workers) {
  if (slotsAreUpdated_) return;
  std::vector<Region> regions = heap_.usedRegions();
  std::erase_if(regions, [this](const Region& region) {
    return region.serial >= updateSerial_ || (heap_.inCollectionSet(region.bottom) &&
                                              holdsPinned_[heap_.indexOf(region.bottom)] == 0);
  });
  context_.workers.forEach(workers, regions.size(), [&](size_t index, unsigned) {
    if (!cancelled()) updateRegion(regions[index]);
  });
  slotsAreUpdated_ = !cancelled();
}

void Cycle::updateRegion(const Region& region) {
  const Slots slots = heap_.slots();
  const bool onDirtyCards = region.serial < cardSerial_ && !heap_.inCollectionSet(region.bottom);
  forEachLiveSlot(region, onDirtyCards, [&](Address slot) {
    // If the swap fails, a mutator got there first, and mutators now store only copies.
    const Address object = slots.load(slot);
    if (object != 0 && heap_.inCollectionSet(object)) slots.replace(slot, object, resolve(object));
  });
}

void Cycle::releaseCollectionSet() {
  std::vector<Region> emptied;
  uint64_t pinned = 0;
  for (const Region& region : std::exchange(collectionSet_, {})) {
    heap_.setInCollectionSet(region, false);
    if (holdsPinned_[heap_.indexOf(region.bottom)] == 0) {
      emptied.push_back(region);
      continue;
    }
    heap_.marks().forEachObject(region.bottom, region.top, [&](Address object) {
      if (const uint64_t header = loadHeader(object); isPinned(header)) {
        storeHeader(object, tagOf(header));
        ++pinned;
      }
    });
  }
  heap_.release(emptied);
  context_.count(&Statistics::objectsPinned, pinned);
}

}  // namespace weir::runtime
