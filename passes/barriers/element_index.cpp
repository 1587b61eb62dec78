// zext(i + c) => zext(i) + c, as long as the 32-bit sum did not wrap. The sum lies in [0, 2^31).
// With c < 0, i is then below 2^32 as an unsigned number, so it did not. With c > 0, i must not be
// negative.
#include "passes/barriers/element_index.h"

#include <llvm/Support/MathExtras.h>

namespace weir {
namespace {

std::pair<NodeId, int64_t> splitConstant(const Function& function, NodeId value) {
  const Node& node = function[function.resolve(value)];
  if (node.op != Op::Add) return {value, 0};
  const Node& addend = function[node.in[1]];
  if (addend.op != Op::Const || !llvm::isInt<16>(addend.immediate)) return {value, 0};
  return {node.in[0], addend.immediate};
}

NodeId copyScaling(Builder& builder, NodeId value, int steps) {
  const Function& function = builder.function();
  const Node node = function[function.resolve(value)];
  if (node.op == Op::Zext) return builder.emit(node, node.in[0]);
  if (steps == 0 || (node.op != Op::Add && node.op != Op::Shl) ||
      function[node.in[1]].op != Op::Const)
    return value;
  return builder.emit(node, {copyScaling(builder, node.in[0], steps - 1), node.in[1]});
}

}  // namespace

NodeId widenIndex(Builder& builder, NodeId index, llvm::function_ref<bool(NodeId)> isInRange) {
  const Function& function = builder.function();
  auto [rest, constant] = splitConstant(function, index);
  // Unrolling leaves x + (i + c) and x - (i + c).
  if (const Node node = function[function.resolve(rest)];
      node.op == Op::Add || node.op == Op::Sub) {
    if (const auto [inner, part] = splitConstant(function, node.in[1]); part != 0) {
      rest = builder.binary(node.op, node.in[0], inner);
      constant += node.op == Op::Add ? part : -part;
    }
  }
  if (constant > 0 && !(isInRange && isInRange(rest)))
    return builder.unary(Op::Zext, Type::I64, index);
  return builder.binary(Op::Add, builder.unary(Op::Zext, Type::I64, rest), constant);
}

void unshareOffset(Function& function, NodeId barrier) {
  constexpr int kLongestScaling = 3;  // ((zext(i) + c) << shift) + start
  Builder builder(function, Folding::Off);
  for (size_t i = 0; i < function[barrier].inputCount; ++i) {
    const NodeId input = function.inputs(barrier)[i];
    if (function[input].type != Type::I64) continue;
    const NodeId copy = copyScaling(builder, input, kLongestScaling);
    function.inputs(barrier)[i] = copy;
  }
}

}  // namespace weir
