// What must hold of any bytes that a parser is given: it refuses them, or they compile.
#pragma once

#include <cstdint>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::fuzz {

enum class Fate : bool { Refused, Compiled };

/// Also interprets the program, if that is safe. `choice` picks the preset, the reference mode and
/// the options.
absl::StatusOr<Fate> checkProgram(std::string_view text, uint8_t choice);

/// Compiles a fixed program, which reaches every barrier site, under the model. `choice` picks the
/// options.
absl::StatusOr<Fate> checkModel(std::string_view text, uint8_t choice);

}  // namespace weir::fuzz
