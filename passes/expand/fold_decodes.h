#pragma once

#include "ir/graph/builder.h"

namespace weir {

/// Lets null checks, comparisons and encodes see through the decodes that loads have just become.
void foldDecodes(Builder& builder);

}  // namespace weir
