#pragma once

#include "backend/stubs.h"

namespace weir::bench {

/// AArch64 fill stubs that use the algorithm which tables replace. Only `bytes` and `fill` are set.
backend::Stubs emitOlderStubs();

}  // namespace weir::bench
