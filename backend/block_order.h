#pragma once

#include <vector>

#include "ir/graph/function.h"

namespace weir::backend {

struct PlacedRegion {
  RegionId region;
  /// Regions of one group reach each other without a cold edge. Group 0 holds the entry.
  uint32_t group;
};

/// The order in which to allocate and emit: all that the entry reaches without a cold edge, in
/// reverse postorder with loops kept together; then likewise from the hottest region left over.
std::vector<PlacedRegion> orderHotFirst(const Function& function);

}  // namespace weir::backend
