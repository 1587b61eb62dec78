#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "weir/model_description.h"

namespace weir {

/// Reads a model file: see docs/models.md. `constants` take the place of the file's own. Whether
/// the description makes sense, and all within its bodies, is for createModel to say.
absl::StatusOr<ModelDescription> parseModel(std::string_view source,
                                            const ModelConstants& constants = {},
                                            std::string_view fileName = "<model>");

}  // namespace weir
