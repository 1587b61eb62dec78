#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "ir/graph/module.h"
#include "weir/model_description.h"

namespace weir {

/// Reads the text format. An error's message is `file:line:column: error: ...`, followed by the
/// line and a caret.
absl::StatusOr<Module> parseModule(const GcModel& model, std::string_view source,
                                   std::string_view fileName = "<input>");

/// Reads the bodies of a GC model: only functions, in which a `$name` is a number.
absl::StatusOr<Module> parseBodies(const GcModel& model, std::string_view source,
                                   const ModelConstants& constants, std::string_view fileName);

}  // namespace weir
