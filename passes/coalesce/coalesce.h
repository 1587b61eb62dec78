#pragma once

#include "ir/graph/module.h"

namespace weir {

class Remarks;

/// Puts runs of barriers and hand-written state checks behind one masked test of the state word.
void coalesce(const Module& module, Function& function, Remarks* remarks);

}  // namespace weir
