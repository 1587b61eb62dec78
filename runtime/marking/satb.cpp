#include "runtime/marking/satb.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace weir::runtime {
namespace {

Address bufferStart(const ThreadState& thread) { return addressOf(thread.satbBuffer.data()); }

constexpr size_t kGroup = 8;

// A load from here is cheaper than a shift by a variable count.
constexpr std::array kAllBitsBut = [] {
  std::array<uint64_t, 64> masks{};
  for (size_t bit = 0; bit < masks.size(); ++bit) masks[bit] = ~(uint64_t{1} << bit);
  return masks;
}();

// The format is a constant here, so that an entry costs a load from the bitmap and a bit test.
template <typename Entry, unsigned kShift>
class Filter {
 public:
  explicit Filter(const Heap& heap)
      : base_(heap.encoding().base),
        marks_(heap.marks().relativeTo(base_)),
        alwaysMarked_(heap.alwaysMarked()) {}

  void keepUnmarked(ThreadState& thread) const {
    std::span<const Entry> rest(pointerTo<Entry>(bufferStart(thread)),
                                pointerTo<Entry>(thread.satbCursor));
    while (!rest.empty()) {
      rest = skipMarked(rest);
      const size_t count = std::min(kGroup, rest.size());
      for (const Entry entry : rest.first(count)) {
        if (!marks_.isMarked(offsetOf(entry))) thread.unmarked.push_back(base_ + offsetOf(entry));
      }
      rest = rest.subspan(count);
    }
  }

 private:
  // Batched barriers log nulls in no pattern, so a null reads a set bit instead of taking a branch.
  uint64_t offsetOf(Entry entry) const {
    return std::max<uint64_t>(entry, sizeof(Entry) == kWordSize ? alwaysMarked_ : 0) << kShift;
  }

  // Most entries are marked already, so a group of them shares one branch.
  std::span<const Entry> skipMarked(std::span<const Entry> rest) const {
    const Filter filter = *this;  // Stays in registers across the atomic loads.
    for (; rest.size() >= kGroup; rest = rest.subspan(kGroup)) {
      uint64_t allMarked = UINT64_MAX;
#pragma GCC unroll 8
      for (const Entry entry : rest.first(kGroup)) {
        const uint64_t offset = filter.offsetOf(entry);
        allMarked &= filter.marks_.bits(offset) | kAllBitsBut[MarkBitmap::bitOf(offset)];
        asm("" : "+r"(allMarked));  // Or GCC makes all the loads first, and spills them.
      }
      if (allMarked != UINT64_MAX) break;
    }
    return rest;
  }

  Address base_;
  MarkBitmap marks_;
  uint64_t alwaysMarked_;
};

}  // namespace

void resetSatb(ThreadState& thread, const Heap& heap, size_t entries) {
  thread.satbCursor = bufferStart(thread);
  thread.satbLimit = thread.satbCursor + (entries << heap.encoding().sizeShift());
  thread.unmarked.clear();
}

size_t satbLimit(const ThreadState& thread, const Heap& heap) {
  return (thread.satbLimit - bufferStart(thread)) >> heap.encoding().sizeShift();
}

std::vector<Address> satbEntries(const ThreadState& thread, const Heap& heap) {
  const Slots slots = heap.slots();
  std::vector<Address> entries;
  for (Address entry = bufferStart(thread); entry < thread.satbCursor; entry += slots.size()) {
    entries.push_back(slots.load(entry));
  }
  return entries;
}

bool flushSatb(ThreadState& thread, const Heap& heap, Marker& marker) {
  if (const size_t bytes = thread.satbCursor - bufferStart(thread); bytes != 0) {
    const size_t before = thread.unmarked.size();
    switch (heap.encoding().mode) {
      case RefMode::Wide: Filter<uint64_t, 0>(heap).keepUnmarked(thread); break;
      case RefMode::Unscaled: Filter<uint32_t, 0>(heap).keepUnmarked(thread); break;
      case RefMode::Shifted:
      case RefMode::Based: Filter<uint32_t, RefEncoding::kShift>(heap).keepUnmarked(thread); break;
    }
    thread.satbCursor = bufferStart(thread);
    thread.count(&MutatorCounts::satbFlushes);
    thread.count(&MutatorCounts::satbEntries, bytes >> heap.encoding().sizeShift());
    thread.count(&MutatorCounts::satbEntriesKept, thread.unmarked.size() - before);
  }
  if (thread.unmarked.empty()) return false;
  marker.add(thread.unmarked);
  thread.unmarked.clear();
  return true;
}

}  // namespace weir::runtime
