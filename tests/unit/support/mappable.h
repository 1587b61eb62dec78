// AddressSanitizer keeps the addresses from 2 GiB to 16 TiB for itself, and a shifted heap lies
// between 4 and 32 GiB.
#pragma once

#include "weir/ref_encoding.h"

namespace weir::test {

#ifdef __has_feature
inline constexpr bool kCanMapShiftedHeap = !__has_feature(address_sanitizer);
#elif defined(__SANITIZE_ADDRESS__)
inline constexpr bool kCanMapShiftedHeap = false;
#else
inline constexpr bool kCanMapShiftedHeap = true;
#endif

/// The mode, or else the most similar one whose heap this build can map.
constexpr RefMode mappable(RefMode mode) {
  return mode == RefMode::Shifted && !kCanMapShiftedHeap ? RefMode::Based : mode;
}

}  // namespace weir::test
