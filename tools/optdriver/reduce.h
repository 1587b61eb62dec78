#pragma once

#include "tools/optdriver/options.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {

/// `optdriver reduce FILE -- COMMAND...`
ExitStatus reduceCommand(const Options& options);

}  // namespace weir::optdriver
