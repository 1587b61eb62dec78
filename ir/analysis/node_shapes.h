#pragma once

#include <string_view>

#include "ir/graph/module.h"

namespace weir {

/// Whether a region has as many edges as its terminator needs.
bool hasRightEdgeCount(const Function& function, RegionId region);

/// What is wrong with a well-typed node, beyond its types, or an empty string.
std::string_view shapeProblemOf(const Module& module, const Function& function, NodeId id);

}  // namespace weir
