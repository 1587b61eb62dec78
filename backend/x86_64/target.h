#pragma once

#include "backend/target.h"

namespace weir::backend::x86_64 {

/// x86-64 with SSE2, under the System V convention.
const Target& target();

}  // namespace weir::backend::x86_64
