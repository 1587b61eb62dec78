// The interpreter must survive any verified program that leaves raw memory and C alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <absl/status/statusor.h>

#include "ir/graph/module.h"

namespace weir::fuzz {

/// Whether the module is at stage `source`, and has no raw operation and no call of a C library.
bool isSafeToInterpret(const Module& module);

/// Calls the last few functions under GC stress, each for a bounded number of steps, and with
/// objects of several types. Any result, trap or error will do, but a damaged heap will not. Gives
/// the number of calls. `choice` picks the collector, the reference mode and the seed.
absl::StatusOr<size_t> interpretAll(std::string_view text, uint8_t choice);

}  // namespace weir::fuzz
