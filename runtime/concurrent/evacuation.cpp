#include "runtime/concurrent/evacuation.h"

namespace weir::runtime {
namespace {

constexpr size_t kBufferSize = size_t{16} << 10;

// The original may get pinned, and so written, during a copy that is then bound to lose.
void copyBody(Address copy, Address object, size_t size) {
  for (size_t offset = preset::kHeaderSize; offset < size; offset += kWordSize) {
    *pointerTo<uint64_t>(copy + offset) =
        atomicAt<uint64_t>(object + offset).load(std::memory_order_relaxed);
  }
}

}  // namespace

Evacuated evacuate(Heap& heap, Buffer& buffer, Address object) {
  uint64_t header = loadHeader(object);
  if (header != tagOf(header)) return {forwardee(object, header), false};

  const size_t size = heap.types()[tagOf(header)].sizeOf(object);
  if (buffer.room() < size) {
    Heap::retire(buffer);
    buffer = heap.allocate(Purpose::Evacuation, size, kBufferSize);
  }
  const bool fits = buffer.room() >= size;
  const Address copy = fits ? buffer.top : object;
  if (fits) {
    storeHeader(copy, header);
    copyBody(copy, object, size);
  }
  const uint64_t settled = fits ? forwardingHeader(header, object, copy) : header | kSettledBit;
  if (!atomicAt<uint64_t>(object).compare_exchange_strong(header, settled)) {
    return {forwardee(object, header), false};
  }
  if (fits) buffer.top += size;
  return {copy, fits};
}

}  // namespace weir::runtime
