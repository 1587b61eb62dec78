#pragma once

#include "ir/graph/module.h"

namespace weir {

/// Gives each checked operation explicit checks, so that they can be optimized on their own:
///
///   store S.f %o, %v   =>   check.null %o; store S.f %o, %v, unchecked
void splitChecks(const Module& module, Function& function);

}  // namespace weir
