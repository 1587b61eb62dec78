// One bit for each word of the heap. Marking an object sets the bits of all its words but the last.
// Objects have at least two words, so a clear bit parts each from the next, and the bitmap alone
// gives where objects start (bits & ~(bits << 1)) and which words are live (bits | bits << 1).
// Neither liveness counts nor forwarding addresses then need to touch an object.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/heap/object.h"

namespace weir::runtime {

/// A view of the bitmap, cheap to copy into an inner loop.
class MarkBitmap {
 public:
  /// The heap bytes that one word of the bitmap covers.
  static constexpr size_t kBlockSize = 64 * kWordSize;
  static constexpr size_t kBlocksPerRegion = kRegionSize / kBlockSize;

  static constexpr size_t bytesFor(size_t heapSize) { return heapSize / kBlockSize * kWordSize; }
  static constexpr unsigned bitOf(Address address) { return (address / kWordSize) % 64; }
  static constexpr Address blockOf(Address address) { return address & ~(kBlockSize - 1); }

  MarkBitmap(Address table, Address heapStart) : biased_(table - bytesFor(heapStart)) {}

  /// The same bitmap, looked up by the distance from `base`, a multiple of the block size.
  MarkBitmap relativeTo(Address base) const { return {biased_ + bytesFor(base), 0}; }

  /// The bits of the block that holds `address`.
  uint64_t bits(Address address) const { return word(address).load(std::memory_order_relaxed); }

  bool isMarked(Address object) const { return ((bits(object) >> bitOf(object)) & 1) != 0; }

  /// Adds `mask` to the bits of a block, while no other thread is marking.
  void addBits(Address block, uint64_t mask) const {
    word(block).store(bits(block) | mask, std::memory_order_relaxed);
  }
  void addBitsAtomically(Address block, uint64_t mask) const {
    word(block).fetch_or(mask, std::memory_order_relaxed);
  }

  /// Calls add(block, mask) for the bits that mark an object. A large object counts as a minimal
  /// one, since its regions tell its extent.
  template <typename Add>
  static void forEachMask(Address object, size_t size, Add add) {
    size_t count = (size / kWordSize) - 1;
    unsigned first = bitOf(object);
    Address block = blockOf(object);
    if (first + count > 64) [[unlikely]] {
      if (size > kMaxRegularSize) count = 1;
      for (; first + count > 64; first = 0, block += kBlockSize) {
        add(block, ~uint64_t{0} << first);
        count -= 64 - first;
      }
    }
    add(block, (~uint64_t{0} >> (64 - count)) << first);
  }

  /// Makes every object in the region at `bottom`, present or future, count as marked or unmarked.
  void fillRegion(Address bottom, bool marked) const {
    std::memset(pointerTo(biased_ + bytesFor(bottom)), marked ? 0xff : 0, bytesFor(kRegionSize));
  }

  /// 1 if an object reaches into `block` from the one before it.
  uint64_t carryInto(Address block) const {
    return block % kRegionSize == 0 ? 0 : bits(block - kBlockSize) >> 63;
  }
  uint64_t startsIn(Address block) const {
    return bits(block) & ~((bits(block) << 1) | carryInto(block));
  }
  uint64_t liveIn(Address block) const {
    return bits(block) | (bits(block) << 1) | carryInto(block);
  }

  size_t liveBytes(Address from, Address to) const {
    size_t words = 0;
    for (Address block = from; block < to; block += kBlockSize)
      words += std::popcount(liveIn(block));
    return words * kWordSize;
  }

  /// The first marked object that starts in [from, to), or `to`.
  Address nextStart(Address from, Address to) const {
    return find(from, to, [this](Address block) { return startsIn(block); });
  }
  /// The first dead word in [from, to), or `to`.
  Address nextDead(Address from, Address to) const {
    return find(from, to, [this](Address block) { return ~liveIn(block); });
  }

  /// Visits the marked objects that start in [from, to), in order.
  template <typename Visit>
  void forEachObject(Address from, Address to, Visit visit) const {
    uint64_t wanted = ~uint64_t{0} << bitOf(from);
    for (Address block = blockOf(from); block < to; block += kBlockSize, wanted = ~uint64_t{0}) {
      if (to - block < kBlockSize) wanted &= (uint64_t{1} << bitOf(to)) - 1;
      for (uint64_t starts = startsIn(block) & wanted; starts != 0; starts &= starts - 1) {
        visit(block + (std::countr_zero(starts) * kWordSize));
      }
    }
  }

 private:
  std::atomic_ref<uint64_t> word(Address address) const {
    return atomicAt<uint64_t>(biased_ + bytesFor(address));
  }

  template <typename Select>
  static Address find(Address from, Address to, Select select) {
    uint64_t wanted = ~uint64_t{0} << bitOf(from);
    for (Address block = blockOf(from); block < to; block += kBlockSize, wanted = ~uint64_t{0}) {
      if (const uint64_t found = select(block) & wanted; found != 0) {
        const Address address = block + (std::countr_zero(found) * kWordSize);
        return address < to ? address : to;
      }
    }
    return to;
  }

  Address biased_;  // Where the bitmap would start if the heap started at 0.
};

}  // namespace weir::runtime
