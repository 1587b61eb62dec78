#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "ir/graph/module.h"

namespace weir {

/// Reads the text format. An error's message is `file:line:column: error: ...`, followed by the
/// line and a caret.
absl::StatusOr<Module> parseModule(const GcModel& model, std::string_view source,
                                   std::string_view fileName = "<input>");

}  // namespace weir
