// The heap is a row of regions. Regular objects fill it from the bottom and large ones from the
// top. Mutators and evacuation each bump through one open region, a buffer at a time.
//
// Each region gets a serial number when it is opened, and a pause that starts a phase closes the
// open ones. "Allocated since that pause" is then one comparison of serials, and no pause has to
// visit every region.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "runtime/common/options.h"
#include "runtime/heap/card_table.h"
#include "runtime/heap/mapping.h"
#include "runtime/heap/mark_bitmap.h"
#include "runtime/heap/object.h"
#include "runtime/heap/type_table.h"

namespace weir::runtime {

struct Region {
  Address bottom = 0;
  Address top = 0;
  Address largeObject = 0;  // The large object that this region is part of, if any.
  uint64_t serial = 0;      // 0 while the region is free.

  bool isFree() const { return serial == 0; }
};

/// Memory that one thread allocates from.
struct Buffer {
  Address top = 0;
  Address limit = 0;

  size_t room() const { return limit - top; }
};

enum class Purpose : uint8_t { Mutator, Evacuation };

constexpr size_t regionsFor(size_t bytes) { return alignUp(bytes, kRegionSize) / kRegionSize; }

class Heap {
 public:
  static absl::StatusOr<std::unique_ptr<Heap>> create(const Options& options);
  Heap(PlacedHeap placed, Mapping tables, Mapping types, const Options& options);

  RefEncoding encoding() const { return encoding_; }
  Slots slots() const { return Slots(encoding_); }
  TypeTable& types() { return types_; }
  const TypeTable& types() const { return types_; }
  MarkBitmap marks() const { return {bitmapStart(), start()}; }
  /// An address below the heap that the bitmap always shows as marked. With 32-bit references it is
  /// the one that 0 would stand for if it were not null.
  Address alwaysMarked() const { return alwaysMarked(start(), encoding_); }

  /// Scratch space for a full collection: one entry for each block of the bitmap.
  uint16_t* blockTable() const { return pointerTo<uint16_t>(bitmapStart() + bitmapBytes()); }

  /// Whether the collector's barriers mark cards. Without that there is no table.
  bool hasCards() const { return hasCards_; }
  CardTable cards() const {
    const Address table = tables_.start() + tables_.size() - CardTable::bytesFor(size());
    return CardTable(table - (start() >> preset::kCardShift));
  }
  /// In a pause.
  void cleanCards() const;

  Address start() const { return memory_.start(); }
  size_t size() const { return memory_.size(); }
  bool contains(Address address) const { return address - start() < size(); }
  uint32_t regionCount() const { return static_cast<uint32_t>(regions_.size()); }
  uint32_t indexOf(Address address) const {
    return static_cast<uint32_t>((address - start()) / kRegionSize);
  }
  Address bottomOf(size_t index) const { return start() + (index * kRegionSize); }
  size_t freeRegions() const { return freeRegions_.load(std::memory_order_relaxed); }
  size_t usedRegionCount() const { return regionCount() - freeRegions(); }
  size_t sideTableBytes() const;

  /// All that mutators have ever been given.
  size_t bytesAllocated() const { return bytesAllocated_.load(std::memory_order_relaxed); }

  /// Gives between `least` and `wanted` bytes of a regular region, or an empty buffer.
  Buffer allocate(Purpose purpose, size_t least, size_t wanted);
  /// Gives regions of its own to an object above kMaxRegularSize, or returns 0.
  Address allocateLarge(size_t size);
  /// Covers the unused rest of a buffer, so that its region can be walked.
  static void retire(Buffer buffer);

  /// Keeps this many free regions from mutators.
  void reserveForEvacuation(size_t regions);
  /// While set, regions are opened with all their marks set: what they hold needs no tracing.
  void allocateMarked(bool marked);
  /// Returns the serial that parts the regions in use now from all later ones.
  uint64_t closeOpenRegions();

  Region regionOf(Address address) const;
  /// The regions in use, by address.
  std::vector<Region> usedRegions() const;
  void release(std::span<const Region> regions);
  /// After a compaction: `regions`, by address, are now the ones in use.
  void rebuild(std::span<const Region> regions);
  void clearMarks();

  bool inCollectionSet(Address object) const { return collectionSet_[indexOf(object)] != 0; }
  void setInCollectionSet(const Region& region, bool member) {
    collectionSet_[indexOf(region.bottom)] = member ? 1 : 0;
  }
  /// The value of preset::Thread::collectionSet.
  Address biasedCollectionSet() const {
    return addressOf(collectionSet_.data()) - (start() >> preset::kRegionShift);
  }

  /// Visits each object of a regular region whose buffers are all retired, live or dead.
  template <typename Visit>
  void forEachObject(const Region& region, Visit visit) const {
    for (Address object = region.bottom; object < region.top;) {
      const Layout& layout = types_.layoutOf(object);
      if (layout.kind != Layout::Kind::Filler) visit(object);
      object += layout.sizeOf(object);
    }
  }

  /// Visits the reference slots in one region of a large object.
  template <typename Visit>
  void forEachLargeSlot(const Region& region, Visit visit) const {
    const Address array = region.largeObject;
    const Layout& layout = types_.layoutOf(array);
    if (layout.kind != Layout::Kind::ReferenceArray) return;
    layout.forEachElement(std::max(region.bottom, array + preset::kArrayDataOffset),
                          std::min(region.top, layout.arrayEnd(array)), visit);
  }

 private:
  static Address alwaysMarked(Address start, RefEncoding encoding) {
    return encoding.mode == RefMode::Wide ? start - (kWordSize * MarkBitmap::kBlockSize)
                                          : encoding.base;
  }
  /// The bitmap reaches down to alwaysMarked. Of that part, only the first word is ever touched.
  static size_t guardBytes(Address start, RefEncoding encoding) {
    return MarkBitmap::bytesFor(start - alwaysMarked(start, encoding));
  }
  Address bitmapStart() const { return tables_.start() + guardBytes(start(), encoding_); }

  size_t bitmapBytes() const { return MarkBitmap::bytesFor(size()); }
  Region*& openRegion(Purpose purpose) { return open_[static_cast<size_t>(purpose)]; }
  Region* openFreeRegion(Purpose purpose);
  void open(Region& region);
  void discard(Address from, Address to) const;

  Mapping memory_;
  RefEncoding encoding_;
  Mapping tables_;
  TypeTable types_;
  std::vector<uint8_t> collectionSet_;
  bool hasCards_;
  bool stress_;  // Poison what is freed, and reuse it as late as possible.

  mutable std::mutex mutex_;
  std::vector<Region> regions_;
  std::vector<bool> mayHaveMarks_;
  std::array<Region*, 2> open_{};  // By Purpose.
  size_t searchStart_ = 0;
  size_t reserve_ = 0;
  uint64_t nextSerial_ = 1;
  bool allocateMarked_ = false;
  std::atomic<size_t> freeRegions_;
  std::atomic<size_t> bytesAllocated_ = 0;
};

}  // namespace weir::runtime
