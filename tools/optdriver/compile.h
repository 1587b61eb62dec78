#pragma once

#include <absl/status/statusor.h>

#include "jit/engine.h"
#include "tools/optdriver/options.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {

/// Reads and parses the input file.
absl::StatusOr<Module> loadModule(const Options& options, const GcModel& model);

/// `optdriver FILE`
ExitStatus compileCommand(const Options& options);

/// `optdriver --list-passes`
ExitStatus listPassesCommand(const Options& options);

}  // namespace weir::optdriver
