#pragma once

#include <absl/status/statusor.h>

#include "backend/target.h"

namespace weir {

/// Fails if the build left that back end out.
absl::StatusOr<const backend::Target*> targetFor(backend::Architecture architecture);

}  // namespace weir
