#include "backend/fill_plan.h"

#include <algorithm>
#include <bit>
#include <cassert>

namespace weir::backend {

StorePlan planStores(uint32_t bytes, StoreWidths widths) {
  StorePlan plan;
  if (bytes == 0) return plan;
  assert(bytes >= widths.narrowest);
  const uint32_t width = std::min(std::bit_floor(bytes), widths.widest);
  for (uint32_t offset = 0; offset + width <= bytes; offset += width) {
    plan.push_back({offset, width});
  }
  // A narrower last store is less likely to straddle two cache lines.
  if (const uint32_t rest = bytes % width; rest != 0) {
    const uint32_t last = std::max(std::bit_ceil(rest), widths.narrowest);
    plan.push_back({bytes - last, last});
  }
  return plan;
}

}  // namespace weir::backend
