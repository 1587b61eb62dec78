#include "passes/simplify/split_checks.h"

#include <limits>

#include "ir/graph/builder.h"

namespace weir {
namespace {

void insertChecks(Builder& builder, NodeId id) {
  const Op op = builder.function()[id].op;
  const llvm::SmallVector<NodeId, 4> inputs(builder.function().inputs(id));
  builder.insertBefore(id);
  if (op == Op::Div || op == Op::Rem) {
    builder.emit({.op = Op::CheckDivisor}, inputs[1]);
    return;
  }
  if (op == Op::NewArray) {
    const NodeId longest = builder.constant(Type::I32, std::numeric_limits<int32_t>::max());
    builder.emit({.op = Op::CheckRange}, {inputs[0], longest});
    return;
  }
  builder.emit({.op = Op::CheckNull}, inputs[0]);
  if (!isElementAccess(op) && op != Op::Fill) return;
  const NodeId length =
      builder.emit({.op = Op::Length, .type = Type::I32, .variant = Node::kUnchecked}, inputs[0]);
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
