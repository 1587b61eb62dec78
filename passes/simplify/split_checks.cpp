#include "passes/simplify/split_checks.h"

#include <limits>

#include "ir/graph/builder.h"

namespace weir {
namespace {

NodeId buildLength(Builder& builder, NodeId array) {
  return builder.emit({.op = Op::Length, .type = Type::I32, .variant = Node::kUnchecked}, array);
}

// The comparisons are unsigned, so they also reject a negative start or count.
void insertCopyChecks(Builder& builder, llvm::ArrayRef<NodeId> inputs) {
  for (const size_t array : {0U, 2U}) builder.emit({.op = Op::CheckNull}, inputs[array]);
  for (const size_t array : {0U, 2U}) {
    const NodeId length = buildLength(builder, inputs[array]);
    const NodeId start = inputs[array + 1];
    builder.emit({.op = Op::CheckRange}, {start, length});
    builder.emit({.op = Op::CheckRange}, {inputs[4], builder.binary(Op::Sub, length, start)});
  }
}

void insertChecks(Builder& builder, NodeId id) {
  const Op op = builder.function()[id].op;
  const llvm::SmallVector<NodeId, 4> inputs(builder.function().inputs(id));
  builder.insertBefore(id);
  if (isDivision(op)) {
    builder.emit({.op = Op::CheckDivisor}, inputs[1]);
    return;
  }
  if (op == Op::NewArray) {
    const NodeId longest = builder.constant(Type::I32, std::numeric_limits<int32_t>::max());
    builder.emit({.op = Op::CheckRange}, {inputs[0], longest});
    return;
  }
  if (op == Op::Copy) return insertCopyChecks(builder, inputs);
  builder.emit({.op = Op::CheckNull}, inputs[0]);
  if (!isElementAccess(op) && op != Op::Fill) return;
  const NodeId length = buildLength(builder, inputs[0]);
  if (op == Op::Fill) {
    builder.emit({.op = Op::CheckRange}, {inputs[2], length});
    builder.emit({.op = Op::CheckRange}, {inputs[1], inputs[2]});
  } else {
    builder.emit({.op = Op::CheckBounds}, {inputs[1], length});
  }
}

}  // namespace

void splitChecks(const Module& /*module*/, Function& function) {
  Builder builder(function);
  for (const NodeId id : function.nodeIds()) {
    if (!function[id].isChecked()) continue;
    insertChecks(builder, id);
    function[id].variant = Node::kUnchecked;
  }
}

}  // namespace weir
