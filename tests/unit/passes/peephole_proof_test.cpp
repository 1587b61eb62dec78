// A peephole looks at most two nodes deep. So every expression of that depth, over two variables
// and the constants at which rules change, is built with and without folding, and Z3 proves the two
// equal for all values of the variables. The meanings below are written apart from
// ir/graph/evaluate.cpp.
#include <vector>
#include <z3++.h>

#include <gtest/gtest.h>

#include "ir/graph/builder.h"
#include "ir/graph/evaluate.h"

namespace weir::test {
namespace {

class Prover {
 public:
  explicit Prover(Type type) : type_(type), function_("f", {type, type, Type::Bool}, Type::Void) {
    const int64_t width = bitWidth(type);
    const int64_t least = normalize(type, uint64_t{1} << (width - 1));
    leaves_ = {function_.parameter(0), function_.parameter(1)};
    for (const int64_t value :
         {int64_t{0}, int64_t{1}, int64_t{-1}, int64_t{6}, width - 1, width + 2, least}) {
      leaves_.push_back(builder_.constant(type, value));
    }
  }

  /// Gives the number of rewrites that it proved.
  size_t run() {
    std::vector<NodeId> inner = leaves_;
    for (const NodeId leaf : leaves_) {
      combine(leaves_[0], leaf, &inner);
      combine(leaf, leaves_[0], &inner);
    }
    applyUnary(leaves_[0], &inner);
    inner.push_back(function_.parameter(2));
    applyUnary(function_.parameter(2), &inner);
    std::ranges::sort(inner);
    inner.erase(std::ranges::unique(inner).begin(), inner.end());

    const std::array truths = {function_.parameter(2), builder_.constant(Type::Bool, 0),
                               builder_.constant(Type::Bool, 1)};
    for (const NodeId value : inner) {
      applyUnary(value, nullptr);
      const bool isBool = function_[value].type == Type::Bool;
      if (!isBool && function_[value].type != type_) continue;
      for (const NodeId leaf : isBool ? llvm::ArrayRef<NodeId>(truths) : llvm::ArrayRef(leaves_)) {
        combine(value, leaf, nullptr);
        combine(leaf, value, nullptr);
      }
      if (isBool) selectBy(value);
    }
    testRemainders();
    return proved_;
  }

 private:
  void combine(NodeId left, NodeId right, std::vector<NodeId>* results) {
    const Type type = function_[left].type;
    for (const Op op :
         {Op::And, Op::Or, Op::Xor, Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::Shr, Op::Sar}) {
      if (infoOf(op).generic.contains(type))
        prove({.op = op, .type = type}, {left, right}, results);
    }
    for (size_t condition = 0; condition < (type == Type::Bool ? 2 : kConditionNames.size());
         ++condition) {
      prove({.op = Op::Cmp, .type = Type::Bool, .variant = static_cast<uint8_t>(condition)},
            {left, right}, results);
    }
  }

  void applyUnary(NodeId value, std::vector<NodeId>* results) {
    const Type type = function_[value].type;
    if (type == Type::Bool) {
      prove({.op = Op::Xor, .type = type}, {value, builder_.constant(type, 1)}, results);
      return prove({.op = Op::Zext, .type = type_}, value, results);
    }
    prove({.op = Op::Neg, .type = type}, value, results);
    prove({.op = Op::Cmp, .type = Type::Bool}, {value, builder_.constant(type, 0)}, results);
    if (type == Type::I64) return prove({.op = Op::Trunc, .type = Type::I32}, value, results);
    for (const Op op : {Op::Sext, Op::Zext}) prove({.op = op, .type = Type::I64}, value, results);
  }

  // The one rule that looks deeper, with its near misses.
  void testRemainders() {
    for (const int64_t shift : {int64_t{1}, int64_t{bitWidth(type_)} - 3}) {
      for (const int64_t mask : {int64_t{3}, int64_t{7}, int64_t{15},
                                 static_cast<int64_t>(registerBits(type_, -1) >> 1)}) {
        const NodeId bias = builder_.binary(Op::Shr, leaves_[1], shift);
        const NodeId masked =
            builder_.binary(Op::And, builder_.binary(Op::Add, leaves_[0], bias), mask);
        applyUnary(builder_.binary(Op::Sub, masked, bias), nullptr);
      }
    }
  }

  void selectBy(NodeId condition) {
    for (const NodeId ifTrue : llvm::ArrayRef(leaves_).take_front(4)) {
      for (const NodeId ifFalse : llvm::ArrayRef(leaves_).take_front(4)) {
        prove({.op = Op::Select, .type = type_}, {condition, ifTrue, ifFalse}, nullptr);
      }
    }
  }

  void prove(Node node, llvm::ArrayRef<NodeId> inputs, std::vector<NodeId>* results) {
    const NodeId folded = builder_.emit(node, inputs);
    if (results != nullptr) results->push_back(folded);
    const z3::expr before = meaningOf(Builder(function_, Folding::Off).emit(node, inputs));
    const z3::expr after = meaningOf(folded);
    if (z3::eq(before, after)) return;
    ++proved_;
    const z3::expr differs = (before != after).simplify();
    if (differs.is_false()) return;
    solver_.push();
    solver_.add(differs);
    EXPECT_EQ(solver_.check(), z3::unsat) << before << " became " << after;
    solver_.pop();
  }

  z3::expr meaningOf(NodeId id) {  // NOLINT(misc-no-recursion): a few levels.
    const Node node = function_[id];
    const unsigned width = node.type == Type::Bool ? 1 : bitWidth(node.type);
    if (node.op == Op::Param)
      return context_.constant(context_.int_symbol(static_cast<int>(id)), context_.bv_sort(width));
    if (node.op == Op::Const) return context_.bv_val(node.immediate, width);
    const z3::expr a = meaningOf(node.in[0]);
    const z3::expr b = node.inputCount > 1 ? meaningOf(node.in[1]) : a;
    const auto count = [&] {
      return z3::zext(b.extract(width == 32 ? 4 : 5, 0), width - (width == 32 ? 5 : 6));
    };
    switch (node.op) {
      case Op::Add: return a + b;
      case Op::Sub: return a - b;
      case Op::Mul: return a * b;
      case Op::Neg: return -a;
      case Op::And: return a & b;
      case Op::Or: return a | b;
      case Op::Xor: return a ^ b;
      case Op::Shl: return z3::shl(a, count());
      case Op::Shr: return z3::lshr(a, count());
      case Op::Sar: return z3::ashr(a, count());
      case Op::Sext: return z3::sext(a, width - a.get_sort().bv_size());
      case Op::Zext: return z3::zext(a, width - a.get_sort().bv_size());
      case Op::Trunc: return a.extract(width - 1, 0);
      case Op::Select: return z3::ite(a == 1, b, meaningOf(node.in[2]));
      case Op::Cmp:
        return z3::ite(compare(node.condition(), a, b), context_.bv_val(1, 1),
                       context_.bv_val(0, 1));
      default: throw std::logic_error("a peephole made an opcode that has no meaning here");
    }
  }

  static z3::expr compare(Condition condition, const z3::expr& a, const z3::expr& b) {
    const std::array all = {a == b,        a != b,        a<b, a >= b, a> b, a <= b,
                            z3::ult(a, b), z3::uge(a, b), z3::ugt(a, b),     z3::ule(a, b)};
    return all[static_cast<size_t>(condition)];
  }

  Type type_;
  Function function_;
  Builder builder_{function_};
  std::vector<NodeId> leaves_;
  z3::context context_;
  z3::solver solver_{context_, "QF_BV"};
  size_t proved_ = 0;
};

TEST(PeepholeProofTest, EveryRewriteKeepsTheValue) {
  for (const Type type : {Type::I32, Type::I64}) {
    const size_t proved = Prover(type).run();
    RecordProperty(std::string(typeName(type)), static_cast<int>(proved));
    EXPECT_GT(proved, 1000U);
  }
}

}  // namespace
}  // namespace weir::test
