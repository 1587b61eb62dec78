// Object headers and reference slots. Collector and mutators share both, so every access is atomic:
// loads acquire and stores release, which also publishes a new object safely.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "weir/preset_abi.h"
#include "weir/ref_encoding.h"

namespace weir::runtime {

/// Where an object or a slot lies; 0 is null. An object's address is good until the next safepoint.
using Address = uint64_t;

inline constexpr size_t kWordSize = 8;
inline constexpr size_t kRegionSize = size_t{1} << preset::kRegionShift;

/// An object above this size gets regions of its own. No other object crosses a region boundary.
inline constexpr size_t kMaxRegularSize = kRegionSize / 2;

/// Covers a gap so that a region can be walked; the header's upper bits hold the gap's size.
inline constexpr uint32_t kFillerTag = preset::kFirstStructTag - 1;

/// The evacuation of an object with this bit is over. If it is not forwarded, it is pinned: there
/// was no room for a copy. If it is forwarded, stress has poisoned its body.
inline constexpr uint64_t kSettledBit = preset::kTagMask + 1;

/// What stress fills dead memory with. It repeats to no aligned address.
inline constexpr uint8_t kPoisonByte = 0x0b;

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

template <typename T = void>
T* pointerTo(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

template <typename T>
std::atomic_ref<T> atomicAt(Address address) {
  return std::atomic_ref<T>(*pointerTo<T>(address));
}

inline uint64_t loadHeader(Address object) {
  return atomicAt<uint64_t>(object).load(std::memory_order_acquire);
}
inline void storeHeader(Address object, uint64_t header) {
  atomicAt<uint64_t>(object).store(header, std::memory_order_release);
}

constexpr uint32_t tagOf(uint64_t header) { return header & preset::kTagMask; }
constexpr bool isForwarded(uint64_t header) { return (header >> preset::kForwardingShift) != 0; }
constexpr bool isPinned(uint64_t header) { return (header & ~preset::kTagMask) == kSettledBit; }

constexpr uint64_t forwardingHeader(uint64_t header, Address object, Address copy) {
  return header | (((copy - object) / kWordSize) << preset::kForwardingShift);
}

/// The copy of `object` if `header` is forwarded, else `object`.
constexpr Address forwardee(Address object, uint64_t header) {
  const int64_t distance = static_cast<int64_t>(header) >> preset::kForwardingShift;
  return object + (static_cast<uint64_t>(distance) * kWordSize);
}
inline Address resolve(Address object) { return forwardee(object, loadHeader(object)); }

/// Works on either copy of a forwarded array.
inline uint32_t arrayLength(Address array) {
  return *pointerTo<uint32_t>(array + preset::kArrayLengthOffset);
}

/// Reads and writes reference slots in one encoding, with no barrier.
class Slots {
 public:
  explicit Slots(RefEncoding encoding)
      : base_(encoding.base),
        shift_(encoding.isIdentity() ? 0 : RefEncoding::kShift),
        wide_(encoding.mode == RefMode::Wide) {}

  size_t size() const { return wide_ ? 8 : 4; }

  Address load(Address slot) const {
    return wide_ ? atomicAt<uint64_t>(slot).load(std::memory_order_acquire)
                 : decode(atomicAt<uint32_t>(slot).load(std::memory_order_acquire));
  }

  void store(Address slot, Address value) const {
    if (wide_) {
      atomicAt<uint64_t>(slot).store(value, std::memory_order_release);
    } else {
      atomicAt<uint32_t>(slot).store(encode(value), std::memory_order_release);
    }
  }

  /// Stores `desired` if the slot still holds `expected`.
  bool replace(Address slot, Address expected, Address desired) const {
    if (wide_) return atomicAt<uint64_t>(slot).compare_exchange_strong(expected, desired);
    uint32_t narrow = encode(expected);
    return atomicAt<uint32_t>(slot).compare_exchange_strong(narrow, encode(desired));
  }

 private:
  // RefEncoding's arithmetic with the mode decided once, for the collector's inner loops.
  Address decode(uint32_t narrow) const {
    return narrow == 0 ? 0 : (Address{narrow} << shift_) + base_;
  }
  uint32_t encode(Address value) const {
    return value == 0 ? 0 : static_cast<uint32_t>((value - base_) >> shift_);
  }

  Address base_;
  uint8_t shift_;
  bool wide_;
};

}  // namespace weir::runtime
