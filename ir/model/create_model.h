#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "ir/graph/gc_model.h"

namespace weir {

/// Checks a description against what the passes and the back ends assume, and makes its model.
/// docs/models.md lists the rules.
absl::StatusOr<std::unique_ptr<GcModel>> createModel(const ModelDescription& description);

}  // namespace weir
