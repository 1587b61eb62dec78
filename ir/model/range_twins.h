#pragma once

#include "ir/graph/gc_model.h"

namespace weir::model {

/// Gives each barrier on single slots a twin for fills and copies, unless it has one, and checks
/// those that it has. A new twin's body calls the barrier's, and so must be flattened. Throws
/// Error.
void completeRangeTwins(GcModel& model);

}  // namespace weir::model
