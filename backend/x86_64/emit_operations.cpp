#include "backend/x86_64/emitter.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

using Xbyak::util::ptr;

// A locked update is a faster fence than `mfence`. This far below the stack pointer, it seldom
// delays a load of the same word.
constexpr size_t kFenceDistance = 64;

// Xbyak has one method for each condition; these follow the order of the condition codes.
using Generator = Xbyak::CodeGenerator;
constexpr std::array kConditionalMoves = {
    &Generator::cmovo, &Generator::cmovno, &Generator::cmovb,  &Generator::cmovae,
    &Generator::cmove, &Generator::cmovne, &Generator::cmovbe, &Generator::cmova,
    &Generator::cmovs, &Generator::cmovns, &Generator::cmovp,  &Generator::cmovnp,
    &Generator::cmovl, &Generator::cmovge, &Generator::cmovle, &Generator::cmovg};
constexpr std::array kSets = {
    &Generator::seto, &Generator::setno, &Generator::setb,  &Generator::setae,
    &Generator::sete, &Generator::setne, &Generator::setbe, &Generator::seta,
    &Generator::sets, &Generator::setns, &Generator::setp,  &Generator::setnp,
    &Generator::setl, &Generator::setge, &Generator::setle, &Generator::setg};

Op operationOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::Sub: return Op::Sub;
    case Opcode::And: return Op::And;
    case Opcode::Or: return Op::Or;
    case Opcode::Xor: return Op::Xor;
    default: return Op::Add;
  }
}

}  // namespace

void X86Emitter::emitOperation() {
  switch (opcode()) {
    case Opcode::Add:
    case Opcode::AddWithFlags:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Min:
    case Opcode::Max:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::FloatDiv: return current_->hasImmediate ? emitWithImmediate() : emitBinary();
    case Opcode::Shl:
    case Opcode::Shr:
    case Opcode::Sar:
    case Opcode::Rotr: return emitShift();
    case Opcode::Div:
    case Opcode::Rem: return emitDivision();
    case Opcode::MulHigh: return as_.imul(general(2));
    case Opcode::UMulHigh: return as_.mul(general(2));
    case Opcode::UDiv: materialize(kRdx, 0, false); return as_.div(general(2));
    case Opcode::Neg:
    case Opcode::Abs:
      copy(reg(0), reg(1));
      return isFloat(current_->type) ? emitSignChange() : as_.neg(general(0));
    case Opcode::Sqrt: return emitSquareRoot();
    case Opcode::Round: return emitRounding();
    case Opcode::Bswap:
      copy(reg(0), reg(1));
      return as_.bswap(Xbyak::Reg32e(general(0).getIdx(), bits()));
    case Opcode::Clz:
    case Opcode::Ctz: return emitZeroCount();
    case Opcode::Popcount: return emitPopcount();
    case Opcode::SignExtend:
      return withSource(1, [this](const Xbyak::Operand& from) {
        bits() == 32 ? as_.movsxd(wide(reg(0)), from) : as_.movsx(wide(reg(0)), from);
      });
    case Opcode::Load: return emitLoad();
    case Opcode::Lea: return as_.lea(general(0), memory());
    case Opcode::Bitcast:
      // The upper half of a register that holds an f32 is not always zero.
      if (current_->type == Type::I32) return as_.movd(general(0).cvt32(), xmm(1));
      return copy(reg(0), reg(1));
    case Opcode::Convert: return emitConversion();
    case Opcode::Encode:
    case Opcode::Decode: return emitRecoding();
    case Opcode::Store: return emitStore();
    case Opcode::ShortFill: return emitShortFill();
    case Opcode::MaskedFill: return emitMaskedFill();
    case Opcode::Exchange: copy(reg(0), reg(1)); return as_.xchg(memory(), general(0));
    case Opcode::ExchangeAdd:
      copy(reg(0), reg(1));
      as_.lock();
      return as_.xadd(memory(), general(0));
    case Opcode::Update: return emitUpdate();
    case Opcode::UpdateInLoop: return emitUpdateInLoop();
    case Opcode::Fence:
      as_.lock();
      return as_.add(Xbyak::util::dword[Xbyak::util::rsp - kFenceDistance], 0);
    case Opcode::CompareExchange: as_.lock(); return as_.cmpxchg(memory(), general(0));
    case Opcode::Compare:
    case Opcode::Test: return emitComparison();
    case Opcode::Set: return emitSet();
    case Opcode::Select: return emitSelect();
  }
}

void X86Emitter::emitBinary() {
  // The result shares the second operand's register only if the operation commutes.
  const bool isSwapped = !current_->hasAddress() && reg(0) == reg(2);
  const size_t source = isSwapped ? 1 : 2;
  if (isFloat(current_->type)) {
    if (!isSwapped) copy(reg(0), reg(1));
    return withSource(source,
                      [this](const Xbyak::Operand& from) { emitFloatBinary(xmm(0), from); });
  }
  if (!isSwapped && reg(0) != reg(1)) {
    if (opcode() == Opcode::Add && !current_->hasAddress() && reg(2) != Register::None) {
      return as_.lea(general(0), ptr[wide(reg(1)) + wide(reg(2))]);
    }
    as_.mov(general(0), general(1));
  }
  withSource(source, [this](const Xbyak::Operand& from) {
    opcode() == Opcode::Mul ? as_.imul(general(0), from)
                            : combine(operationOf(opcode()), general(0), from);
  });
}

void X86Emitter::emitWithImmediate() {
  const auto value = static_cast<int32_t>(current_->immediate);
  const Xbyak::Reg result = general(0);
  if (opcode() == Opcode::Mul) return as_.imul(result, general(1), value);
  if (reg(0) != reg(1)) {
    if (opcode() == Opcode::Add) return as_.lea(result, ptr[wide(reg(1)) + value]);
    as_.mov(result, general(1));
  }
  combine(operationOf(opcode()), result, static_cast<uint32_t>(value));
}

// The hardware faults on the least integer divided by -1, where the IR wraps.
void X86Emitter::emitDivision() {
  const Label divide = newLabel();
  const Label done = newLabel();
  as_.cmp(general(2), -1);
  as_.jumpIf(kNotEqual, divide);
  opcode() == Opcode::Div ? as_.neg(general(0)) : materialize(reg(0), 0, false);
  emitJump(done);
  bind(divide);
  bits() == 64 ? as_.cqo() : as_.cdq();
  as_.idiv(general(2));
  bind(done);
}

void X86Emitter::emitRecoding() {
  constexpr int kShift = RefEncoding::kShift;
  const Xbyak::Reg64 result = wide(reg(0));
  const Xbyak::Reg64 source = wide(reg(1));
  const bool hasBase = operands_.size() == 3;
  const bool mayBeNull = operands_[1].role == Role::LateUse;
  if (opcode() == Opcode::Encode) {
    copy(reg(0), reg(1));
    if (hasBase) as_.sub(result, wide(reg(2)));
    if (mayBeNull) as_.cmovb(result, source);  // Only null lies below the base.
    as_.shr(result, kShift);
  } else if (hasBase) {
    as_.lea(result, ptr[wide(reg(2)) + source * (1 << kShift)]);
    if (!mayBeNull) return;
    as_.test(source.cvt32(), source.cvt32());
    as_.cmovz(result, source);
  } else if (reg(0) == reg(1)) {
    as_.shl(result, kShift);
  } else {
    as_.lea(result, ptr[source * (1 << kShift)]);
  }
}

void X86Emitter::emitComparison() {
  const bool isTest = opcode() == Opcode::Test;
  if (current_->hasImmediate) {
    const auto value = static_cast<uint32_t>(current_->immediate);
    return withSource(0, [&](const Xbyak::Operand& left) {
      isTest ? as_.test(left, value) : as_.cmp(left, value);
    });
  }
  withSource(1, [&](const Xbyak::Operand& right) {
    if (isFloat(current_->type)) return compareFloats(xmm(0), right);
    isTest ? as_.test(right, general(0)) : as_.cmp(general(0), right);
  });
}

void X86Emitter::emitSet() {
  const uint8_t condition = current_->condition;
  if (condition < kFloatEqual) {
    (as_.*kSets[condition])(sized(reg(0), 8));
    return as_.movzx(sized(reg(0), 32), sized(reg(0), 8));
  }
  const Label done = newLabel();
  materialize(reg(0), condition == kFloatNotEqual ? 1 : 0, true);
  jumpIf(kFloatNotEqual, done);
  materialize(reg(0), condition == kFloatEqual ? 1 : 0, true);
  bind(done);
}

void X86Emitter::emitSelect() {
  // Start from one value, and take the other if `condition` holds.
  const bool startsTrue = reg(0) == reg(1);
  const size_t other = startsTrue ? 2 : 1;
  const uint8_t condition = current_->condition ^ (startsTrue ? 1U : 0U);
  if (!startsTrue) copy(reg(0), reg(2));
  if (!isFloat(current_->type) && condition < kFloatEqual) {
    return (as_.*kConditionalMoves[condition])(general(0), general(other));
  }
  const Label done = newLabel();
  jumpIf(condition ^ 1U, done);
  copy(reg(0), reg(other));
  bind(done);
}

}  // namespace weir::backend::x86_64
