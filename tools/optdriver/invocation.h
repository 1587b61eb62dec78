#pragma once

#include <absl/status/statusor.h>

#include "runtime/execution/launch.h"
#include "tools/optdriver/options.h"

namespace weir::optdriver {

/// Looks up --entry and --setup, and reads the arguments as the types that the entry takes.
absl::StatusOr<runtime::Invocation> findInvocation(const Options& options, const Module& module);

/// A dead end is reported, and ends the process.
runtime::HostOptions hostOptions(const Options& options);

}  // namespace weir::optdriver
