#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/heap/object.h"

namespace weir::runtime {

/// A view of one byte for each card of the heap. Any thread may dirty a card at any time; they are
/// read and cleaned only in a pause.
class CardTable {
 public:
  static constexpr size_t bytesFor(size_t heapSize) { return heapSize >> preset::kCardShift; }

  /// `biased` is the value of preset::Thread::cardTable.
  explicit CardTable(Address biased) : biased_(biased) {}

  Address biased() const { return biased_; }

  void dirty(Address address) const {
    atomicAt<uint8_t>(cardOf(address)).store(preset::kDirtyCard, std::memory_order_relaxed);
  }
  bool isDirty(Address address) const { return *pointerTo<uint8_t>(cardOf(address)) != 0; }

  // These take the cards that overlap [from, to), which is not empty.

  bool anyIsDirty(Address from, Address to) const {
    return std::memchr(pointerTo(cardOf(from)), preset::kDirtyCard, count(from, to)) != nullptr;
  }
  void clean(Address from, Address to) const {
    std::memset(pointerTo(cardOf(from)), 0, count(from, to));
  }

 private:
  Address cardOf(Address address) const { return biased_ + (address >> preset::kCardShift); }
  size_t count(Address from, Address to) const { return cardOf(to - 1) - cardOf(from) + 1; }

  Address biased_;
};

}  // namespace weir::runtime
