#pragma once

#include "ir/graph/builder.h"

namespace weir {

/// A simpler value for a pure node, or None. It may also put `node` into canonical form, with a
/// constant operand on the right. `node` is not stored in the function.
NodeId fold(Builder& builder, Node& node);

/// Moves the constant and scaled parts of a raw access's base and index into its address.
void foldAddress(Function& function, NodeId access);

}  // namespace weir
