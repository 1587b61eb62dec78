#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "backend/cpu.h"

namespace weir::backend {

/// Reads a processor's name, then any number of `+feature` and `-feature`, with commas between.
/// Without the name, they change `unnamed`.
absl::StatusOr<Cpu> parseCpu(std::string_view text, Cpu unnamed);

/// Fails if code for `cpu` may hold an instruction that `host`, of the same architecture, lacks.
absl::Status checkRunsOn(Cpu cpu, Cpu host);

}  // namespace weir::backend
