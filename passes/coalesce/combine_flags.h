#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Turns each read of a separate flag, by hand or as a barrier's guard, into a masked test of the
/// one state word. The word depends only on the last safepoint, so reads between two share a value.
void combineFlags(const Module& module, Function& function);

}  // namespace weir
