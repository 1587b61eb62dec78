#pragma once

#include "runtime/context/context.h"
#include "runtime/full/compaction_plan.h"

namespace weir::runtime {

/// Carries out a plan: moves the objects and fixes the references in them. Fills in the parts of
/// `report` that concern compaction.
void compact(Context& context, const CompactionPlan& plan, unsigned workers,
             FullCollectionReport& report);

}  // namespace weir::runtime
