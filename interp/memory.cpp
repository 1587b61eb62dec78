#include "interp/memory.h"

#include <atomic>
#include <bit>
#include <cstring>

namespace weir::interp {
namespace {

/// Calls `use` with a pointer to an unsigned integer of the location's size.
template <typename Use>
auto withPointer(const Location& location, Use use) {
  switch (location.sizeShift) {
    case 0: return use(std::bit_cast<uint8_t*>(location.address));
    case 1: return use(std::bit_cast<uint16_t*>(location.address));
    case 2: return use(std::bit_cast<uint32_t*>(location.address));
    default: return use(std::bit_cast<uint64_t*>(location.address));
  }
}

// A raw access may be misaligned, and then it may tear.
bool isAligned(const Location& location) {
  return location.address % (uint64_t{1} << location.sizeShift) == 0;
}

}  // namespace

uint64_t Location::load() const {
  return withPointer(*this, [this]<typename T>(T* pointer) -> uint64_t {
    if (isAligned(*this)) return std::atomic_ref(*pointer).load(std::memory_order_acquire);
    T value = 0;
    std::memcpy(&value, std::bit_cast<const void*>(address), sizeof value);
    return value;
  });
}

void Location::store(uint64_t bits) const {
  withPointer(*this, [&]<typename T>(T* pointer) {
    const auto value = static_cast<T>(bits);
    if (isAligned(*this)) {
      std::atomic_ref(*pointer).store(value, std::memory_order_release);
    } else {
      std::memcpy(std::bit_cast<void*>(address), &value, sizeof value);
    }
  });
}

uint64_t Location::exchange(uint64_t bits) const {
  return withPointer(*this, [&]<typename T>(T* pointer) -> uint64_t {
    return std::atomic_ref(*pointer).exchange(static_cast<T>(bits));
  });
}

bool Location::compareAndSwap(uint64_t expected, uint64_t bits) const {
  return withPointer(*this, [&]<typename T>(T* pointer) {
    auto witness = static_cast<T>(expected);
    return std::atomic_ref(*pointer).compare_exchange_strong(witness, static_cast<T>(bits));
  });
}

void setMemory(uint64_t address, size_t size, uint8_t byte) {
  std::memset(std::bit_cast<void*>(address), byte, size);
}

}  // namespace weir::interp
