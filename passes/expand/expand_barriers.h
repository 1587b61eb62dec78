#pragma once

#include "ir/graph/gc_model.h"

namespace weir {

/// Replaces each barrier by its guard and its body.
void expandBarriers(const GcModel& model, Function& function);

}  // namespace weir
