#pragma once

#include <absl/status/statusor.h>

#include "jit/engine.h"
#include "tools/optdriver/options.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {

/// Reads and parses the input. `text`, if given, receives what was read.
absl::StatusOr<Module> loadModule(const Options& options, const GcModel& model,
                                  std::string* text = nullptr);

/// `optdriver FILE`
ExitStatus compileCommand(const Options& options);

/// `optdriver --list-passes`
ExitStatus listPassesCommand(const Options& options);

}  // namespace weir::optdriver
