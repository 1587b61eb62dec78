// Where each live object goes in a sliding compaction, worked out from the mark bitmap alone.
//
// An object's new address is its region's destination plus the live words before it: a table entry
// for the whole blocks, and a population count for the rest. Nothing is stored in the objects, so a
// reference can be fixed whether or not its target has moved yet, and one pass both moves and
// fixes. Objects must not cross regions, so a source region may be split in two between objects.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/common/region_dependencies.h"
#include "runtime/heap/heap.h"
#include "runtime/threads/worker_pool.h"

namespace weir::runtime {

/// Maps the old address of a marked object to its new one. A view, cheap to copy.
class Forwarding {
 public:
  /// Where a region's live words go: those from `split` on are counted from `upper`.
  struct Entry {
    Address lower = 0;
    Address upper = 0;
    Address split = ~Address{0};
  };

  Forwarding(const Heap& heap, const Entry* entries)
      : marks_(heap.marks()), start_(heap.start()), blocks_(heap.blockTable()), entries_(entries) {}

  /// The live bytes between the bottom of its region and `object`.
  size_t liveBefore(Address object) const {
    const uint64_t bits = marks_.bits(object);
    const uint64_t below = (uint64_t{1} << MarkBitmap::bitOf(object)) - 1;
    return (blocks_[(object - start_) / MarkBitmap::kBlockSize] +
            static_cast<size_t>(std::popcount((bits | (bits << 1)) & below))) *
           kWordSize;
  }

  Address operator()(Address object) const {
    const Entry& entry = entries_[(object - start_) / kRegionSize];
    return (object < entry.split ? entry.lower : entry.upper) + liveBefore(object);
  }

 private:
  MarkBitmap marks_;
  Address start_;
  const uint16_t* blocks_;
  const Entry* entries_;
};

class CompactionPlan {
 public:
  struct Range {
    Address from = 0;
    Address to = 0;
  };
  /// What goes into one destination: the live objects of these ranges, one for each source.
  struct Fill {
    std::vector<Range> ranges;
    size_t bytes = 0;
  };
  struct LargeObject {
    Address from = 0;
    Address to = 0;
    size_t size = 0;
  };

  /// Plans for a marked heap. Large objects stay put, unless `moveLarge` packs them at the top.
  CompactionPlan(const Heap& heap, WorkerPool& pool, unsigned workers, bool moveLarge);

  Forwarding forwarding() const { return {heap_, entries_.data()}; }
  const RegionDependencies& dependencies() const { return dependencies_; }
  const Fill& fill(size_t destination) const { return fills_[destination]; }

  /// From the top down, the order in which to move them.
  std::span<const LargeObject> largeObjects() const { return largeObjects_; }
  /// Their regions before they move.
  std::span<const Region> largeRegions() const { return largeRegions_; }

  /// The regions in use afterwards, by address.
  std::vector<Region> resultingRegions() const;

 private:
  size_t summarise(const Region& region) const;
  Address lastObjectWithin(const Region& region, size_t liveBytes) const;
  void place(const Region& region, size_t liveBytes);
  void addRange(Range range, size_t liveBytes);
  void openDestination();
  void placeLargeObjects(bool move);

  const Heap& heap_;
  std::vector<Forwarding::Entry> entries_;  // By region index.
  std::vector<bool> holdsLarge_;            // Likewise.
  RegionDependencies dependencies_;
  std::vector<Fill> fills_;  // One for each destination.
  std::vector<LargeObject> largeObjects_;
  std::vector<Region> largeRegions_;
};

}  // namespace weir::runtime
