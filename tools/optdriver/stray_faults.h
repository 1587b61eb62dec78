#pragma once

#include "tools/optdriver/options.h"

namespace weir::optdriver {

/// From now on, a fault that is no null check ends the process with advice, as a failed check. Call
/// it before an engine is made, whose own handler passes such faults on.
void reportStrayFaults(EngineKind engine);

}  // namespace weir::optdriver
