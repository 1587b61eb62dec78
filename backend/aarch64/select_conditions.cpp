#include <bit>
#include <cstdlib>
#include <utility>

#include <aarch64/assembler-aarch64.h>
#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/selector.h"
#include "backend/condition_codes.h"
#include "ir/graph/evaluate.h"

namespace weir::backend::aarch64 {

ArmSelector::Comparison ArmSelector::comparisonOf(NodeId condition) const {
  return canRepeat(condition) ? comparisonMadeBy(condition) : Comparison{Condition::Ne, condition};
}

ArmSelector::Comparison ArmSelector::comparisonMadeBy(NodeId id) const {
  const Node& n = node(id);
  if (isOverflowTest(n.op)) return {.condition = Condition::Ne, .left = id, .isOverflow = true};
  if (n.op == Op::GcTest) return {Condition::Ne, n.in[0], NodeId::None, n.mask()};
  return {n.op == Op::Same ? Condition::Eq : n.condition(), n.in[0], n.in[1]};
}

ArmSelector::Comparison ArmSelector::simplified(Comparison comparison) const {
  if (constantOf(comparison.right) == 0) comparison.right = NodeId::None;
  if (comparison.right != NodeId::None || comparison.mask != 0) return comparison;
  const Node& left = node(comparison.left);
  if (isEquality(comparison.condition) && left.op == Op::And && hasOneUse(comparison.left)) {
    if (const int64_t mask = constantOf(left.in[1]).value_or(0); mask != 0) {
      return {comparison.condition, left.in[0], NodeId::None, registerBits(left.type, mask)};
    }
  }
  return comparison;
}

uint8_t ArmSelector::setFlags(Comparison comparison) {
  const auto [condition, left, right, mask, isOverflow] = simplified(comparison);
  if (isOverflow) return testOverflow(left);
  if (isFloat(node(left).type)) return compareFloats(comparison);
  const Type type = widthOf(node(left).type);
  const std::optional<int64_t> value = right == NodeId::None ? 0 : constantOf(right);
  if (mask != 0) {
    emit(Opcode::Test, type).use(left).immediate(static_cast<int64_t>(mask));
  } else if (value == 0 && isEquality(condition) && isFoldable(left, Op::And)) {
    addModified(emit(Opcode::Test, type).use(node(left).in[0]), modified(node(left).in[1], false));
  } else if (value && llvm::isInt<32>(*value) &&
             vixl::aarch64::Assembler::IsImmAddSub(std::abs(*value))) {
    emit(Opcode::Compare, type).use(left).immediate(*value);
  } else {
    addModified(emit(Opcode::Compare, type).use(left), modified(right, true));
  }
  return codeOf<ConditionCode>(condition);
}

// An unordered result reads as "less" and as "above", so the tests for less use other codes.
uint8_t ArmSelector::compareFloats(Comparison comparison) {
  const Emitted compare = emit(Opcode::Compare, node(comparison.left).type).use(comparison.left);
  node(comparison.right).isConstant(0) ? compare.immediate(0) : compare.use(comparison.right);
  if (comparison.condition == Condition::Lt) return kNegative;
  return comparison.condition == Condition::Le ? uint8_t{kBelowOrEqual}
                                               : codeOf<ConditionCode>(comparison.condition);
}

// A test for zero, for one bit or for the sign is a jump by itself.
Selector::Emitted ArmSelector::jumpIf(CommonOpcode opcode, Comparison comparison) {
  const auto [condition, left, right, mask, isOverflow] = simplified(comparison);
  const auto direct = [this, opcode, value = left](ConditionCode code, unsigned bit) {
    const Emitted jump = emit(opcode, widthOf(node(value).type)).use(value);
    jump->condition = code;
    jump->indexShift = static_cast<uint8_t>(bit);
    return jump;
  };
  if (std::has_single_bit(mask)) {
    return direct(condition == Condition::Eq ? kBitIsClear : kBitIsSet, std::countr_zero(mask));
  }
  if (mask == 0 && right == NodeId::None && !isOverflow) {
    switch (condition) {
      case Condition::Eq:
      case Condition::Ule: return direct(kIsZero, 0);
      case Condition::Ne:
      case Condition::Ugt: return direct(kIsNotZero, 0);
      case Condition::Lt: return direct(kBitIsSet, bitsOf(left) - 1);
      case Condition::Ge: return direct(kBitIsClear, bitsOf(left) - 1);
      default: break;
    }
  }
  const uint8_t code = setFlags(comparison);
  return emit(opcode).when(code);
}

void ArmSelector::selectBranch(NodeId condition) {
  jumpIf(CommonOpcode::Branch, comparisonOf(condition));
}

void ArmSelector::selectTableJump(NodeId index) {
  emit(CommonOpcode::JumpTable, Type::I32).use(index);
}

void ArmSelector::selectCheck(NodeId id) {
  const Node& n = node(id);
  const CheckRule rule = ruleOf(n.op);
  Comparison fails{negated(rule.passes), n.in[0], n.inputCount == 1 ? NodeId::None : n.in[1]};
  // A constant index can be an immediate only on the right.
  if (fails.right != NodeId::None && constantOf(fails.left)) {
    fails = {mirrored(fails.condition), fails.right, fails.left};
  }
  jumpIf(CommonOpcode::TrapIf, fails).immediate(static_cast<int64_t>(rule.trap));
}

void ArmSelector::selectSet(NodeId id) {
  const uint8_t code = setFlags(comparisonMadeBy(id));
  emit(Opcode::Set).def(id).when(code);
}

void ArmSelector::selectSelect(NodeId id) {
  const Node& n = node(id);
  const uint8_t code = setFlags(comparisonOf(n.in[0]));
  const Emitted select = emit(Opcode::Select, arithmeticType(n.type)).def(id).when(code);
  useOrZero(useOrZero(select, n.in[1]), n.in[2]);
}

}  // namespace weir::backend::aarch64
