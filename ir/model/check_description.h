#pragma once

#include <string_view>

#include "weir/model_description.h"

namespace weir::model {

/// Checks all but the bodies and the range twins. Throws Error.
void checkDescription(const ModelDescription& description);

/// Names that the text format writes without quotes: those of barriers, kinds and entries.
void checkPlainName(const std::string& part, std::string_view name);

}  // namespace weir::model
