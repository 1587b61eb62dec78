#include "runtime/marking/satb.h"

#include <algorithm>
#include <cstdint>
#include <span>

namespace weir::runtime {
namespace {

Address bufferStart(const ThreadState& thread) { return addressOf(thread.satbBuffer.data()); }

// The format is a constant here, so that an entry costs a load from the bitmap and a bit test.
template <typename Entry, unsigned kShift>
void keepUnmarked(ThreadState& thread, const Heap& heap) {
  const Address base = heap.encoding().base;
  const MarkBitmap marks = heap.marks().relativeTo(base);
  // Batched barriers log nulls in no pattern, so a null reads a set bit instead of taking a branch.
  const uint64_t least = sizeof(Entry) == kWordSize ? heap.alwaysMarked() : 0;
  const auto offsetOf = [&](Entry entry) { return std::max<uint64_t>(entry, least) << kShift; };
  const auto keep = [&](std::span<const Entry> entries) {
    for (const Entry entry : entries) {
      if (!marks.isMarked(offsetOf(entry))) thread.unmarked.push_back(base + offsetOf(entry));
    }
  };
  // Most entries are marked already, so a group of them shares one branch.
  constexpr size_t kGroup = 8;
  std::span<const Entry> rest(pointerTo<Entry>(bufferStart(thread)),
                              pointerTo<Entry>(thread.satbCursor));
  for (; rest.size() >= kGroup; rest = rest.subspan(kGroup)) {
    uint64_t allMarked = 1;
#pragma GCC unroll 8
    for (const Entry entry : rest.first(kGroup)) {
      allMarked &= marks.bits(offsetOf(entry)) >> MarkBitmap::bitOf(offsetOf(entry));
    }
    if (allMarked == 0) [[unlikely]] {
      keep(rest.first(kGroup));
    }
  }
  keep(rest);
}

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
      case RefMode::Wide: keepUnmarked<uint64_t, 0>(thread, heap); break;
      case RefMode::Unscaled: keepUnmarked<uint32_t, 0>(thread, heap); break;
      case RefMode::Shifted:
      case RefMode::Based: keepUnmarked<uint32_t, RefEncoding::kShift>(thread, heap); break;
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
