// Accesses of 1, 2, 4 or 8 bytes to memory that other threads share. They are ordered more strongly
// than the IR promises, which makes `publish`, `release` and `acquire` unnecessary here.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weir::interp {

struct Location {
  uint64_t address;
  unsigned sizeShift;

  /// Zero-extended.
  uint64_t load() const;
  void store(uint64_t bits) const;
  uint64_t exchange(uint64_t bits) const;
  bool compareAndSwap(uint64_t expected, uint64_t bits) const;
};

void setMemory(uint64_t address, size_t size, uint8_t byte);

}  // namespace weir::interp
