#pragma once

#include <absl/status/status.h>

#include "ir/graph/module.h"

namespace weir {

/// Proves that a well-formed function at Stage::Barriers keeps the GC contract on every path. The
/// error names the function, the source line and the barrier of the first fault found.
absl::Status checkBarriers(const Module& module, const Function& function);

}  // namespace weir
