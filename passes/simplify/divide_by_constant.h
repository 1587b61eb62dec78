#pragma once

#include "ir/graph/builder.h"

namespace weir {

/// The quotient or remainder, signed or unsigned as `op` says, by a constant other than 0, without
/// a division.
NodeId divideByConstant(Builder& builder, Op op, NodeId dividend, int64_t divisor);

/// A signed quotient or remainder by a positive power of two, where rounding down is right.
NodeId divideRoundingDown(Builder& builder, Op op, NodeId dividend, int64_t divisor);

}  // namespace weir
