#include <utility>

#include <llvm/Support/MathExtras.h>

#include "backend/condition_codes.h"
#include "backend/x86_64/selector.h"

namespace weir::backend::x86_64 {

uint8_t X86Selector::setFlags(NodeId condition) {
  if (canRepeat(condition)) return setFlagsFrom(condition);
  return compareWithZero(Condition::Ne, condition, true);
}

// A comparison with several users is repeated at each, so it must not fold a load.
uint8_t X86Selector::setFlagsFrom(NodeId id) {
  const Node& n = node(id);
  if (isOverflowTest(n.op)) {
    const Opcode opcode = n.op == Op::AddOverflows   ? Opcode::AddWithFlags
                          : n.op == Op::SubOverflows ? Opcode::Sub
                                                     : Opcode::Mul;
    emitBinary(id, opcode, resultOfOverflowTest(), hasOneUse(id));
    return kOverflow;
  }
  if (n.op == Op::GcTest) return test(Condition::Ne, n.in[0], n.mask(), hasOneUse(id));
  return compare(n.op == Op::Same ? Condition::Eq : n.condition(), n.in[0], n.in[1], hasOneUse(id));
}

uint8_t X86Selector::test(Condition condition, NodeId value, int64_t mask, bool mayFold) {
  if (mayFold && llvm::isUInt<8>(mask) && isFoldableRead(value, Type::U8)) {
    addMemory(emit(Opcode::Test, Type::U8).immediate(mask), value, Role::Use);
  } else {
    emit(Opcode::Test, widthOf(node(value).type)).use(value).immediate(mask);
  }
  return codeOf<ConditionCode>(condition);
}

uint8_t X86Selector::compareWithZero(Condition condition, NodeId value, bool mayFold) {
  const Node& n = node(value);
  const Type type = widthOf(n.type);
  if (n.op == Op::And && hasOneUse(value) && isEquality(condition)) {
    if (const auto mask = immediateOf(n.in[1])) return test(condition, n.in[0], *mask, mayFold);
  }
  if (mayFold &&
      (isFoldableRead(value, type) || (isEquality(condition) && isFoldableRead(value, Type::U8)))) {
    addMemory(emit(Opcode::Compare, memoryType(value)).immediate(0), value, Role::Use);
  } else {
    emit(Opcode::Test, type).use(value).use(value);
  }
  return codeOf<ConditionCode>(condition);
}

uint8_t X86Selector::compare(Condition condition, NodeId left, NodeId right, bool mayFold) {
  const Type type = arithmeticType(node(left).type);
  if (isFloat(type)) return compareFloats(condition, left, right, mayFold);
  if (node(right).isConstant(0)) return compareWithZero(condition, left, mayFold);
  if (mayFold && isFoldableRead(left, type)) {
    if (const auto value = immediateOf(right)) {
      addMemory(emit(Opcode::Compare, type).immediate(*value), left, Role::Use);
      return codeOf<ConditionCode>(condition);
    }
    std::swap(left, right);
    condition = mirrored(condition);
  }
  addSource(emit(Opcode::Compare, type).use(left), right, Role::Use, mayFold);
  return codeOf<ConditionCode>(condition);
}

// "Above" is false for NaN, so less-than is tested as greater-than, the other way round.
uint8_t X86Selector::compareFloats(Condition condition, NodeId left, NodeId right, bool mayFold) {
  if (condition == Condition::Lt || condition == Condition::Le) {
    std::swap(left, right);
    condition = mirrored(condition);
  }
  addSource(emit(Opcode::Compare, node(left).type).use(left), right, Role::Use, mayFold);
  if (isEquality(condition)) return condition == Condition::Eq ? kFloatEqual : kFloatNotEqual;
  return condition == Condition::Gt ? kAbove : kAboveOrEqual;
}

void X86Selector::selectCheck(NodeId id) {
  const Node& n = node(id);
  const CheckRule rule = ruleOf(n.op);
  const Condition fails = negated(rule.passes);
  const uint8_t code = n.inputCount == 1 ? compareWithZero(fails, n.in[0], true)
                                         : compare(fails, n.in[0], n.in[1], true);
  emit(CommonOpcode::TrapIf).when(code).immediate(static_cast<int64_t>(rule.trap));
}

void X86Selector::selectBranch(NodeId condition) {
  const uint8_t code = setFlags(condition);
  emit(CommonOpcode::Branch).when(code);
}

void X86Selector::selectTableJump(NodeId index) {
  emit(CommonOpcode::JumpTable).use(index).temporary().temporary();
}

void X86Selector::selectSet(NodeId id) {
  const uint8_t code = setFlagsFrom(id);
  emit(Opcode::Set).def(id).when(code);
}

void X86Selector::selectSelect(NodeId id) {
  const Node& n = node(id);
  const uint8_t code = setFlags(n.in[0]);
  emit(Opcode::Select, arithmeticType(n.type)).def(id).use(n.in[1]).use(n.in[2]).when(code);
}

}  // namespace weir::backend::x86_64
