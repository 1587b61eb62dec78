#pragma once

#include "jit/code_map.h"

namespace weir {

/// Visits and updates the references in the compiled frames that `anchor` leads to.
void visitFrameRoots(const CodeMap& code, const RefEncoding& refs, const FrameAnchor& anchor,
                     const RootVisitor& visitor);

}  // namespace weir
