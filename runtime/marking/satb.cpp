#include "runtime/marking/satb.h"

#include <algorithm>
#include <cstdint>

namespace weir::runtime {
namespace {

Address bufferStart(const ThreadState& thread) { return addressOf(thread.satbBuffer.data()); }

// The format is a constant here, so that an entry costs a load from the bitmap and a bit test.
template <typename Entry, unsigned kShift>
void keepUnmarked(ThreadState& thread, const Heap& heap) {
  const Address base = heap.encoding().base;
  const MarkBitmap marks = heap.marks().relativeTo(base);
  // Batched barriers log nulls in no pattern, so a null reads a set bit instead of taking a branch.
  const uint64_t least = heap.encoding().encode(heap.alwaysMarked());
  const Entry* end = pointerTo<Entry>(thread.satbCursor);
#pragma GCC unroll 8
  for (const Entry* entry = pointerTo<Entry>(bufferStart(thread)); entry != end; ++entry) {
    const uint64_t offset = uint64_t{std::max(*entry, static_cast<Entry>(least))} << kShift;
    if (!marks.isMarked(offset)) [[unlikely]] {
      thread.unmarked.push_back(base + offset);
    }
  }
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
