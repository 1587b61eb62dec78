#pragma once

#include "tools/optdriver/options.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {

/// `optdriver run FILE`
ExitStatus runCommand(const Options& options);

}  // namespace weir::optdriver
