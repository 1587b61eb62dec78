#pragma once

#include "tools/optdriver/options.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {

/// `optdriver bench FILE`
ExitStatus benchCommand(const Options& options);

}  // namespace weir::optdriver
