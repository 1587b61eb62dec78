#pragma once

#include "ir/graph/builder.h"
#include "ir/graph/gc_model.h"

namespace weir {

/// Emits the `fill_raw` or `copy_raw` that does the work of a chunk.
void lowerChunk(const GcModel& model, Builder& builder, NodeId chunk);

}  // namespace weir
