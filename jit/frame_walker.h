#pragma once

#include "jit/code_map.h"

namespace weir {

/// Visits and updates the references in the compiled frames that `anchor` leads to, and counts
/// those frames.
size_t visitFrameRoots(const CodeMap& code, const RefEncoding& refs, const FrameAnchor& anchor,
                       const RootVisitor& visitor);

}  // namespace weir
