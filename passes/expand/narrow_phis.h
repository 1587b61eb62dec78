#pragma once

#include "ir/graph/builder.h"

namespace weir {

/// Keeps references encoded across merges and loops, where that saves decoding and encoding.
void narrowPhis(Builder& builder);

}  // namespace weir
