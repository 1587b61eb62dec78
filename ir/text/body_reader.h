#pragma once

#include "ir/text/declarations.h"

namespace weir::text {

/// Builds a function's graph from its blocks, exactly as written: nothing is folded or numbered.
void readBody(TokenStream& tokens, Module& module, const Declarations& declarations,
              const PendingBody& body);

}  // namespace weir::text
