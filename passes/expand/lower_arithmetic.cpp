#include "passes/expand/lower_arithmetic.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/evaluate.h"

namespace weir {
namespace {

class ArithmeticLowering {
 public:
  ArithmeticLowering(Builder& builder, const Node& node)
      : builder_(builder),
        op_(node.op),
        x_(builder.function().resolve(node.in[0])),
        y_(builder.function().resolve(node.in[1])),
        from_(builder.function()[x_].type),
        to_(node.type) {}

  NodeId run() {
    switch (op_) {
      case Op::Min: return builder_.select(builder_.compare(Condition::Lt, x_, y_), x_, y_);
      case Op::Max: return builder_.select(builder_.compare(Condition::Gt, x_, y_), x_, y_);
      case Op::Abs: return builder_.select(is(x_, Condition::Lt, 0), negated(x_), x_);
      case Op::Rotl: return builder_.binary(Op::Rotr, x_, negated(y_));
      case Op::UAddOverflows:
        return builder_.compare(Condition::Ult, builder_.binary(Op::Add, x_, y_), x_);
      case Op::USubOverflows: return builder_.compare(Condition::Ult, x_, y_);
      case Op::UMulOverflows: return is(upperHalfOfProduct(), Condition::Ne, 0);
      default: return isFloat(to_) ? unsignedToFloat() : floatToUnsigned();
    }
  }

 private:
  Type typeOf(NodeId value) const { return builder_.function()[value].type; }
  NodeId is(NodeId value, Condition condition, int64_t bits) {
    return builder_.compare(condition, value, builder_.constant(typeOf(value), bits));
  }
  NodeId negated(NodeId value) { return builder_.unary(Op::Neg, typeOf(value), value); }
  NodeId widened(NodeId value) { return builder_.unary(Op::Zext, Type::I64, value); }
  NodeId converted(Type type, NodeId value) { return builder_.unary(Op::Convert, type, value); }

  NodeId upperHalfOfProduct() {
    if (from_ == Type::I64) return builder_.binary(Op::UMulHigh, x_, y_);
    return builder_.binary(Op::Shr, builder_.binary(Op::Mul, widened(x_), widened(y_)), 32);
  }

  // A large value is halved first. Its lowest bit is kept, so that it still rounds the same way.
  NodeId unsignedToFloat() {
    if (from_ == Type::I32) return converted(to_, widened(x_));
    const NodeId half = converted(to_, builder_.binary(Op::Or, builder_.binary(Op::Shr, x_, 1),
                                                       builder_.binary(Op::And, x_, 1)));
    return builder_.select(is(x_, Condition::Lt, 0), builder_.binary(Op::Add, half, half),
                           converted(to_, x_));
  }

  NodeId floatToUnsigned() {
    const NodeId whole = converted(Type::I64, x_);
    const NodeId small =
        builder_.select(is(whole, Condition::Lt, 0), builder_.constant(Type::I64, 0), whole);
    if (to_ == Type::I32) {
      return builder_.select(is(small, Condition::Gt, UINT32_MAX), builder_.constant(to_, -1),
                             builder_.unary(Op::Trunc, to_, small));
    }
    const int64_t topBit = fromDouble(from_, 0x1p63);
    const NodeId rest = converted(to_, builder_.binary(Op::Sub, x_, topBit));
    return builder_.select(is(x_, Condition::Ge, topBit), builder_.binary(Op::Xor, rest, INT64_MIN),
                           small);
  }

  Builder& builder_;
  Op op_;
  NodeId x_;
  NodeId y_;
  Type from_;
  Type to_;
};

}  // namespace

void lowerArithmetic(Builder& builder, NodeId id) {
  Function& function = builder.function();
  // A pure node outlives its last use, and may then outlive its inputs.
  const auto isGone = [&](NodeId input) {
    return function[function.resolve(input)].op == Op::Dead;
  };
  if (llvm::any_of(function.inputs(id), isGone)) return;
  builder.setLine(function[id].line);
  function.replace(id, ArithmeticLowering(builder, function[id]).run());
}

}  // namespace weir
