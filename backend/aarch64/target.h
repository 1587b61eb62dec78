#pragma once

#include "backend/target.h"

namespace weir::backend::aarch64 {

/// Armv8.0-A, little-endian, under the AAPCS64 convention.
const Target& target();

}  // namespace weir::backend::aarch64
