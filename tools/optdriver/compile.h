#pragma once

#include <absl/status/statusor.h>

#include "jit/engine.h"
#include "tools/optdriver/options.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {

/// Reads and parses the input file.
absl::StatusOr<Module> loadModule(const Options& options, const GcModel& model);

/// What the command line asks of the compiler. With --time-passes, the times go to `times`.
CompileOptions compileOptions(const Options& options, PhaseTimes& times);

/// Prints the times on stderr, if there are any.
void printTimes(const PhaseTimes& times);

/// `optdriver FILE`
ExitStatus compileCommand(const Options& options);

/// `optdriver --list-passes`
ExitStatus listPassesCommand(const Options& options);

}  // namespace weir::optdriver
