#pragma once

#include <vector>

#include "ir/analysis/schedule.h"
#include "passes/coalesce/areas.h"

namespace weir {

/// For each area, roughly how many times a value defined in it is live on one of its entries. Each
/// such hand-over costs a phi in every version and a move in cold code, and their number can grow
/// with the square of the area's size.
std::vector<size_t> countHandOvers(const Function& function, const Cfg& cfg,
                                   const Schedule& schedule, llvm::ArrayRef<Area> areas);

}  // namespace weir
