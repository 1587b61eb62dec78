// Which stores fill a range of known length. Inline fills and the stubs' tables, on every target,
// take their stores from here.
//
// The plan uses the widest store that fits as often as it fits, and covers what is left with one
// more store that ends where the range ends, overlapping the one before. No plan has fewer. Sizes
// are powers of two, so every store starts and ends between two elements: none is written in parts.
#pragma once

#include <cstdint>

#include <llvm/ADT/SmallVector.h>

namespace weir::backend {

struct PlannedStore {
  uint32_t offset;
  uint32_t width;
  bool operator==(const PlannedStore&) const = default;
};
using StorePlan = llvm::SmallVector<PlannedStore, 12>;

/// The sizes of the stores at hand: every power of two from `narrowest` to `widest`.
struct StoreWidths {
  uint32_t narrowest;
  uint32_t widest;
};

/// In ascending order. `bytes` is 0 or at least `widths.narrowest`.
StorePlan planStores(uint32_t bytes, StoreWidths widths);

/// A stub's table has an entry for each length up to this. Longer fills go round a loop.
inline constexpr uint32_t kFillTableBytes = 160;
inline constexpr uint32_t kFillTripBytes = 128;

/// A constant fill that takes more of the widest stores than this calls a stub.
inline constexpr uint32_t kMostInlineStores = 8;

/// Repeating an element over a register takes instructions too, so this few are stored singly.
inline constexpr uint32_t kMostScalarStores = 3;

/// Multiplying a zero-extended element of 2^`sizeShift` bytes by this repeats it over 64 bits.
constexpr uint64_t repeater(unsigned sizeShift) {
  return UINT64_MAX / (UINT64_MAX >> (64 - (8U << sizeShift)));
}

/// The low 2^`sizeShift` bytes of `element`, repeated over 64 bits.
constexpr uint64_t repeated(uint64_t element, unsigned sizeShift) {
  return (element & (UINT64_MAX >> (64 - (8U << sizeShift)))) * repeater(sizeShift);
}

}  // namespace weir::backend
