// Allocation and heap accesses for host code, with the barriers that compiled code has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/heap/heap.h"
#include "runtime/mutator.h"
#include "weir/types.h"

namespace weir::runtime {

/// Only the allocations are safepoints: across them, and across Mutator::poll, keep references
/// in a Handle or a RootScope. Objects must not be null, and offsets are not checked.
class HostAccess {
 public:
  explicit HostAccess(Mutator& mutator);

  /// A zeroed struct of a registered type, or 0 if the heap is full or the tag is not a struct's.
  Address allocate(uint32_t tag);
  /// A zeroed array, or 0 if the heap is full or no array has such elements or such a length.
  Address allocateArray(Type element, int32_t length);
  /// The same under a tag that Runtime::registerArray was given.
  Address allocateArray(uint32_t tag, int32_t length);
  /// A new struct or array with the tag and the contents of `object`, or 0 if the heap is full.
  Address clone(Address object);

  // Every copy of an object has these, so they need no barrier.
  static uint32_t tagOf(Address object) { return runtime::tagOf(loadHeader(object)); }
  static int32_t lengthOf(Address array) { return static_cast<int32_t>(arrayLength(array)); }

  size_t elementOffset(Type element, size_t index) const {
    return preset::kArrayDataOffset +
           (index << heap_.types()[preset::arrayTag(element)].elementShift);
  }

  template <typename T>
  T load(Address object, size_t offset) const {
    return atomicAt<T>(forRead(object) + offset).load(std::memory_order_relaxed);
  }
  template <typename T>
  void store(Address object, size_t offset, T value) {
    atomicAt<T>(forWrite(object) + offset).store(value, std::memory_order_relaxed);
  }

  Address loadRef(Address object, size_t offset);
  void storeRef(Address object, size_t offset, Address value);
  Address loadWeak(Address object, size_t offset);
  void storeWeak(Address object, size_t offset, Address value);
  bool compareAndSwapRef(Address object, size_t offset, Address expected, Address value);
  Address exchangeRef(Address object, size_t offset, Address value);

  /// Whether two references, either of which may be null, are to one object.
  bool same(Address left, Address right) const;

  // The barriers one by one, for bulk operations. A result is good until the next safepoint.

  /// The copy of `object` to read from, or to store a reference to.
  Address forRead(Address object) const {
    return brooks_ && hasForwarded() && object != 0 ? resolve(object) : object;
  }
  /// The copy of `object` to write to.
  Address forWrite(Address object) { return brooks_ ? toSpace(object) : object; }
  /// Tells the marker of a reference that is about to be overwritten.
  void logOverwritten(Address object);
  /// Tells the collector of a slot in which a reference has been stored.
  void markCard(Address slot) const {
    if (heap_.hasCards()) heap_.cards().dirty(slot);
  }

 private:
  bool hasForwarded() const { return (thread_.state & kHasForwarded) != 0; }
  Address toSpace(Address object) {
    return hasForwarded() && object != 0 && heap_.inCollectionSet(object) ? copyOf(object) : object;
  }
  Address copyOf(Address object);
  Address allocateZeroed(uint32_t tag, size_t size);

  Runtime& runtime_;
  ThreadState& thread_;
  const Heap& heap_;
  Slots slots_;
  bool brooks_;
};

}  // namespace weir::runtime
