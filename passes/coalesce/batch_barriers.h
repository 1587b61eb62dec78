#pragma once

#include "ir/graph/module.h"

namespace weir {

/// In marking versions, gives a run of logging barriers one check for room, and keeps the log's
/// cursor in a value from one run to the next.
void batchBarriers(const Module& module, Function& function);

}  // namespace weir
