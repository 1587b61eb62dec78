#pragma once

#include "ir/analysis/schedule.h"

namespace weir::backend {

/// For each region that branches on an overflow test, the `add`, `sub` or `mul` whose result the
/// test can give as well, if there is one. Empty if no region branches on such a test.
IdVector<RegionId, NodeId> findSharedArithmetic(const Function& function, const Cfg& cfg,
                                                const Schedule& schedule);

}  // namespace weir::backend
