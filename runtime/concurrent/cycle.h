// The concurrent cycle, as steps that a driver paces. Each phase has work that runs beside the
// mutators, and a pause that ends it. A pause handles roots and thread buffers, and nothing whose
// size follows the heap's.
//
//   phase        state bits                  work
//   Idle         none                        clear the marks
//   Marking      marking                     trace the snapshot; new regions count as marked
//   WeakRoots    weak_roots                  clear dead weak slots; choose the collection set
//   Evacuation   has_forwarded, evacuation   copy the collection set's marked objects
//   UpdateRefs   has_forwarded, update_refs  point every slot at the copies
//
// Weak slots are cleared before anything moves, so a dead reference is never copied. Regions are
// freed only after the pause that follows the last use of their addresses.
//
// A collector with cards has no barrier for moving objects, so its last two phases run within the
// pause that ends WeakRoots. The cards spare that pause a walk of the heap. They are cleaned as
// marking ends; WeakRoots then dirties those that refer to the collection set, while mutators dirty
// those that they store to. So the pause updates only dirty cards, and the regions opened since.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/context/context.h"

namespace weir::runtime {

enum class Phase : uint8_t { Idle, Marking, WeakRoots, Evacuation, UpdateRefs };

/// A regular region with live objects, which may join the collection set.
struct Candidate {
  Region region;
  size_t liveBytes = 0;
};

/// Keeps the candidates worth evacuating, best first. The cycle takes as many as it has room for.
using CollectionSetChooser = std::function<void(std::vector<Candidate>&)>;

class Cycle {
 public:
  explicit Cycle(Context& context) : context_(context), heap_(context.heap) {}

  Phase phase() const { return phase_; }
  bool hasForwarded() const { return phase_ >= Phase::Evacuation; }
  /// Whether the work of UpdateRefs is done, so that only roots may point into the collection set.
  bool slotsAreUpdated() const { return slotsAreUpdated_; }
  std::span<const Region> collectionSet() const { return collectionSet_; }

  /// Does the work of this phase, all of it unless cancelled. The collection set leaves
  /// `spareBytes` free for a waiting allocation.
  void work(const CollectionSetChooser& choose, size_t spareBytes = 0);

  /// Evacuates those objects of the collection set that `wanted` accepts.
  void evacuateIf(const std::function<bool(Address)>& wanted);

  /// In a pause, after work(): enters the next phase. Marking stays on if the threads' buffers led
  /// to more than a pause should trace.
  void advance();

  /// In a pause, instead of advance(): ends a cycle that has found nothing to evacuate.
  bool finishEarly();

  /// After either, in or out of the pause: frees the regions that it made unreachable.
  void reclaim();

  /// In a pause: drops the cycle. If objects are forwarded, only a full collection may do so.
  void abandon();

  /// In a pause: makes the regions that the collector copies into walkable.
  void retireCollectorBuffers();

  /// While more calls have asked than have withdrawn, work() returns early.
  void requestCancel() { ++cancelRequests_; }
  void withdrawCancel() { --cancelRequests_; }
  bool cancelled() const { return cancelRequests_ != 0 && !isCompacting_; }

 private:
  void enter(Phase phase);
  void startMarking();
  void finishMarking();
  void chooseCollectionSet(const CollectionSetChooser& choose, size_t spareBytes);
  void dirtyCardsIntoCollectionSet();
  void compactInPause();
  void startEvacuation();
  void evacuateRegions(unsigned workers, const std::function<bool(Address)>& wanted);
  void updateReferences(unsigned workers);
  void updateRegion(const Region& region);
  template <typename Visit>
  void forEachLiveSlot(const Region& region, bool onDirtyCards, Visit visit) const;
  void releaseCollectionSet();

  Context& context_;
  Heap& heap_;
  Phase phase_ = Phase::Idle;
  bool slotsAreUpdated_ = false;
  bool hasChosen_ = false;     // Whether the work of WeakRoots is done.
  bool isCompacting_ = false;  // In compactInPause, which cannot stop part-way.
  std::atomic<unsigned> cancelRequests_ = 0;

  uint64_t markSerial_ = 0;    // Regions below it were traced; the others are all live.
  uint64_t cardSerial_ = 0;    // Regions below it were in use when the cards were cleaned.
  uint64_t updateSerial_ = 0;  // Regions from it on never held a reference to the collection set.
  std::vector<Region> dead_;
  std::vector<Region> collectionSet_;
  std::vector<uint8_t> holdsPinned_;  // By region index.
  size_t regionsNeeded_ = 0;          // For the copies.
  std::vector<Buffer> buffers_;       // By worker.
};

}  // namespace weir::runtime
