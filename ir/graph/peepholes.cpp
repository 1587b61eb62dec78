// Local rewrites of pure nodes. All but one look at most two nodes deep. Each builds only simpler
// nodes, so folding ends. Float arithmetic is rewritten only where no bit of a result changes.
#include "ir/graph/peepholes.h"

#include <cmath>
#include <limits>
#include <utility>

#include <llvm/Support/MathExtras.h>

#include "ir/graph/evaluate.h"

namespace weir {
namespace {

constexpr NodeId kUnchanged = NodeId::None;

class Folder {
 public:
  Folder(Builder& builder, Node& node)
      : builder_(builder), function_(builder.function()), node_(node) {}

  NodeId run() {
    if (node_.op == Op::Select) return select();
    if (node_.op == Op::Encode || node_.op == Op::Decode) return recode();
    if (left().op == Op::Const) {
      if (node_.inputCount == 1 || right().op == Op::Const) {
        return constant(evaluate(node_, left().type, left().immediate, right().immediate));
      }
      moveConstantRight();
    }
    if (node_.op == Op::Cmp) return compare();
    if (node_.inputCount == 1) return unary();
    if (isFloat(node_.type)) return right().op == Op::Const ? withFloatConstant() : kUnchanged;
    return right().op == Op::Const ? withConstant(right().immediate) : withVariables();
  }

 private:
  NodeId x() const { return node_.in[0]; }
  NodeId y() const { return node_.in[1]; }
  const Node& left() const { return function_[x()]; }
  const Node& right() const { return function_[y()]; }
  NodeId constant(int64_t value) { return builder_.constant(node_.type, value); }

  /// The constant second operand of `node`, if it is an `op` that has one.
  std::optional<int64_t> constantOf(const Node& node, Op op) const {
    if (node.op != op || function_[node.in[1]].op != Op::Const) return std::nullopt;
    return function_[node.in[1]].immediate;
  }

  void moveConstantRight() {
    if (node_.op == Op::Cmp) {
      node_.variant = static_cast<uint8_t>(mirrored(node_.condition()));
    } else if (!isCommutative(node_.op) || node_.type == Type::Ptr) {
      return;
    }
    std::swap(node_.in[0], node_.in[1]);
  }

  NodeId withConstant(int64_t c) {
    const int64_t ones = node_.type == Type::Bool ? 1 : -1;
    switch (node_.op) {
      case Op::Add: return c == 0 ? x() : reassociate(c);
      case Op::Sub:  // x - c => x + -c
        return builder_.binary(Op::Add, x(), static_cast<int64_t>(0 - static_cast<uint64_t>(c)));
      case Op::Mul: return multiply(c);
      case Op::And:  // x & 0 => 0;  x & ~0 => x
        if (c == 0) return y();
        return c == ones ? x() : reassociate(c);
      case Op::Or:  // x | ~0 => ~0;  x | 0 => x
        if (c == ones) return y();
        return c == 0 ? x() : reassociate(c);
      case Op::Xor:
        if (c == 0) return x();
        return left().op == Op::Cmp ? negatedComparison() : reassociate(c);
      case Op::Shl:
      case Op::Shr:
      case Op::Sar: return shift(c);
      default: return kUnchanged;
    }
  }

  // x * 2 => x + x;  x / 2^k => x * 2^-k, if that is a normal number
  NodeId withFloatConstant() {
    const double c = toDouble(node_.type, right().immediate);
    if (node_.op == Op::Mul && c == 2) return builder_.binary(Op::Add, x(), x());
    int exponent = 0;
    if (node_.op != Op::FloatDiv || std::abs(std::frexp(c, &exponent)) != 0.5 ||
        std::abs(exponent) >= -std::numeric_limits<float>::min_exponent)
      return kUnchanged;
    return builder_.binary(Op::Mul, x(), fromDouble(node_.type, 1 / c));
  }

  // (x op c1) op c2 => x op (c1 op c2)
  NodeId reassociate(int64_t c) {
    const std::optional<int64_t> inner = constantOf(left(), node_.op);
    if (!inner) return kUnchanged;
    return builder_.binary(node_.op, left().in[0], evaluate(node_, node_.type, *inner, c));
  }

  // x * 0 => 0;  x * -1 => -x;  x * 2^k => x << k
  NodeId multiply(int64_t c) {
    if (c == 0) return y();
    if (c == -1) return builder_.unary(Op::Neg, node_.type, x());
    const uint64_t bits = registerBits(node_.type, c);
    if (std::has_single_bit(bits)) return builder_.binary(Op::Shl, x(), std::countr_zero(bits));
    return reassociate(c);
  }

  // x << 0 => x;  (x << a) << b => x << (a + b), and alike for the right shifts
  NodeId shift(int64_t c) {
    const int64_t last = bitWidth(node_.type) - 1;
    const int64_t count = c & last;
    if (count == 0) return x();
    if (const std::optional<int64_t> inner = constantOf(left(), node_.op)) {
      const int64_t total = (*inner & last) + count;
      if (total > last && node_.op != Op::Sar) return constant(0);
      return builder_.binary(node_.op, left().in[0], std::min(total, last));
    }
    const bool isCanonical = count == c && right().type == Type::I32;
    return isCanonical ? kUnchanged : builder_.binary(node_.op, x(), count);
  }

  // !(a < b) => a >= b, unless NaN could make both false
  NodeId negatedComparison() {
    const Node& inner = left();
    if (isFloat(function_[inner.in[0]].type) && !isEquality(inner.condition())) return kUnchanged;
    return builder_.compare(negated(inner.condition()), inner.in[0], inner.in[1]);
  }

  NodeId withVariables() {
    if (x() == y()) {  // x & x, x | x => x;  x ^ x, x - x => 0
      if (node_.op == Op::And || node_.op == Op::Or) return x();
      if (node_.op == Op::Xor || node_.op == Op::Sub) return constant(0);
    }
    if (node_.type == Type::Ptr) return kUnchanged;
    if (node_.op == Op::Sub) return subtract();
    if (node_.op == Op::Add) {  // x + -y => x - y;  (a - y) + y => a
      if (right().op == Op::Neg) return builder_.binary(Op::Sub, x(), right().in[0]);
      if (left().op == Op::Sub && left().in[1] == y()) return left().in[0];
    }
    // test(s, m1) | test(s, m2) => test(s, m1 | m2)
    if (node_.op == Op::Or && left().op == Op::GcTest && right().op == Op::GcTest &&
        left().in[0] == right().in[0]) {
      const NodeId state = left().in[0];
      return builder_.emit(
          {.op = Op::GcTest, .type = Type::Bool, .immediate = left().mask() | right().mask()},
          state);
    }
    return kUnchanged;
  }

  // 0 - y => -y;  x - -y => x + y;  (a + y) - y => a
  NodeId subtract() {
    if (left().isConstant(0)) return builder_.unary(Op::Neg, node_.type, y());
    if (right().op == Op::Neg) return builder_.binary(Op::Add, x(), right().in[0]);
    if (left().op == Op::Add && left().in[1] == y()) return left().in[0];
    if (left().op == Op::Add && left().in[0] == y()) return left().in[1];
    return kUnchanged;
  }

  NodeId unary() {
    const Node& inner = left();
    // -(-x) => x;  trunc(extend(x)) => x;  a bitcast and its inverse cancel
    const bool undoes = node_.op == Op::Trunc ? inner.op == Op::Sext || inner.op == Op::Zext
                                              : inner.op == node_.op && (inner.op == Op::Neg ||
                                                                         inner.op == Op::Bitcast);
    return undoes && function_[inner.in[0]].type == node_.type ? inner.in[0] : kUnchanged;
  }

  // encode(decode(x)) => x, and the reverse;  null stays null
  NodeId recode() {
    if (left().isConstant(0)) return constant(0);
    const Op inverse = node_.op == Op::Encode ? Op::Decode : Op::Encode;
    return left().op == inverse ? left().in[0] : kUnchanged;
  }

  NodeId compare() {
    const Condition condition = node_.condition();
    const Type type = left().type;
    if (isFloat(type)) return kUnchanged;
    if (x() == y()) return constant(holds(condition, type, 0, 0) ? 1 : 0);
    // References compare as the heap stores them: decode(a) == decode(b) => a == b
    if (left().op == Op::Decode && (right().op == Op::Decode || right().op == Op::Const)) {
      const NodeId narrow = left().in[0];
      return builder_.compare(condition, narrow, builder_.unary(Op::Encode, Type::Narrow, y()));
    }
    if (right().op != Op::Const) return kUnchanged;
    const int64_t c = right().immediate;
    if (type == Type::Bool) {  // b == true => b;  b == false => !b
      return (c != 0) == (condition == Condition::Eq) ? x() : builder_.binary(Op::Xor, x(), 1);
    }
    if (c == 0 && (condition == Condition::Ult || condition == Condition::Uge)) {
      return constant(condition == Condition::Uge ? 1 : 0);
    }
    if (const NodeId bits = c == 0 && isEquality(condition) ? lowBitsOfRemainder() : kUnchanged;
        bits != kUnchanged) {
      return builder_.compare(condition, bits, y());
    }
    // zext(b) != 0 => b != false
    if (c == 0 && isEquality(condition) && left().op == Op::Zext) {
      const NodeId source = left().in[0];
      return builder_.compare(condition, source, builder_.constant(function_[source].type, 0));
    }
    return kUnchanged;
  }

  // A remainder by 2^k is ((x + b) & m) - b, with m = 2^k - 1 and b <= m. It is 0 if x & m is.
  NodeId lowBitsOfRemainder() {
    if (left().op != Op::Sub) return kUnchanged;
    const NodeId bias = left().in[1];
    const Node& masked = function_[left().in[0]];
    const std::optional<int64_t> mask = constantOf(masked, Op::And);
    if (!mask) return kUnchanged;
    const Node& raised = function_[masked.in[0]];
    const std::optional<int64_t> shift = constantOf(function_[bias], Op::Shr);
    const bool matches = shift && raised.op == Op::Add && raised.in[1] == bias &&
                         *mask == evaluate(function_[bias], masked.type, -1, *shift);
    return matches ? builder_.binary(Op::And, raised.in[0], *mask) : kUnchanged;
  }

  NodeId select() {
    const NodeId ifTrue = node_.in[1];
    const NodeId ifFalse = node_.in[2];
    if (left().op == Op::Const) return left().immediate != 0 ? ifTrue : ifFalse;
    if (ifTrue == ifFalse) return ifTrue;
    // select(!c, a, b) => select(c, b, a)
    if (constantOf(left(), Op::Xor) == 1) return builder_.select(left().in[0], ifFalse, ifTrue);
    // select(c, 1, 0) => zext(c);  select(c, 0, 1) => zext(!c)
    for (const int64_t flip : {0, 1}) {
      if (!function_[ifTrue].isConstant(1 - flip) || !function_[ifFalse].isConstant(flip) ||
          (node_.type != Type::Bool && !isInteger(node_.type)))
        continue;
      const NodeId holds = builder_.binary(Op::Xor, x(), flip);
      return node_.type == Type::Bool ? holds : builder_.unary(Op::Zext, node_.type, holds);
    }
    return kUnchanged;
  }

  Builder& builder_;
  Function& function_;
  Node& node_;
};

}  // namespace

NodeId fold(Builder& builder, Node& node) { return Folder(builder, node).run(); }

void foldAddress(Function& function, NodeId access) {
  Node& node = function[access];
  const auto constantOperand = [&](const Node& user) -> const Node* {
    const Node& operand =
        function[user.op == Op::Add || user.op == Op::Shl ? user.in[1] : NodeId{}];
    return operand.op == Op::Const ? &operand : nullptr;
  };
  const auto displace = [&](int64_t amount, unsigned shift) {
    if (!llvm::isInt<32>(amount)) return false;
    const int64_t total = node.immediate + (amount * (int64_t{1} << shift));
    if (llvm::isInt<32>(total)) node.immediate = total;
    return llvm::isInt<32>(total);
  };

  // [(p + c) + d] => [p + (c + d)]
  NodeId& base = function.inputs(access)[0];
  if (const Node* c = constantOperand(function[base]); c != nullptr && displace(c->immediate, 0)) {
    base = function[base].in[0];
  }
  while (node.hasRawIndex()) {
    NodeId& index = function.inputs(access).back();
    const Node& term = function[index];
    const Node* c = constantOperand(term);
    if (term.op == Op::Const && displace(term.immediate, node.indexShift())) {
      node.variant = 0;
      function.setInputs(access, llvm::SmallVector<NodeId, 3>(function.inputs(access).drop_back()));
    } else if (c != nullptr && term.op == Op::Add && displace(c->immediate, node.indexShift())) {
      index = term.in[0];
    } else if (c != nullptr && term.op == Op::Shl && (c->immediate & 63) + node.indexShift() <= 3) {
      node.variant = static_cast<uint8_t>(node.variant + (c->immediate & 63));
      index = term.in[0];
    } else {
      return;
    }
  }
}

}  // namespace weir
