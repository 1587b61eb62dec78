#include "runtime/marking/satb.h"

#include <cstdint>
#include <type_traits>

namespace weir::runtime {
namespace {

Address bufferStart(const ThreadState& thread) { return addressOf(thread.satbBuffer.data()); }

// The mode is a constant here, so that an entry costs a load from the bitmap and a bit test.
template <RefMode kMode>
void keepUnmarked(ThreadState& thread, const Heap& heap) {
  using Entry = std::conditional_t<kMode == RefMode::Wide, uint64_t, uint32_t>;
  const RefEncoding encoding{kMode, kMode == RefMode::Based ? heap.encoding().base : 0};
  const MarkBitmap marks = heap.marks();
  const Entry* end = pointerTo<Entry>(thread.satbCursor);
#pragma GCC unroll 8
  for (const Entry* entry = pointerTo<Entry>(bufferStart(thread)); entry != end; ++entry) {
    if (*entry == 0) continue;
    const Address object = encoding.decode(*entry);
    if (!marks.isMarked(object)) [[unlikely]] {
      thread.unmarked.push_back(Address{object});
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
      case RefMode::Wide: keepUnmarked<RefMode::Wide>(thread, heap); break;
      case RefMode::Unscaled: keepUnmarked<RefMode::Unscaled>(thread, heap); break;
      case RefMode::Shifted: keepUnmarked<RefMode::Shifted>(thread, heap); break;
      case RefMode::Based: keepUnmarked<RefMode::Based>(thread, heap); break;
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
