#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/emitter.h"
#include "backend/x86_64/registers.h"
#include "ir/graph/evaluate.h"

namespace weir::backend::x86_64 {
namespace {

using Xbyak::util::ptr;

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

}  // namespace

Xbyak::Address X86Emitter::memory() const {
  size_t at = operands_.size();
  Xbyak::RegExp address(static_cast<size_t>(int64_t{current_->displacement}));
  if (current_->hasIndex) address = address + wide(reg(--at)) * (1 << current_->indexShift);
  if (current_->hasBase) address = wide(reg(--at)) + address;
  return {static_cast<uint32_t>(bits()), false, address};
}

template <typename Emit>
void X86Emitter::withSource(size_t operand, Emit emit) const {
  if (current_->hasAddress()) return emit(memory());
  if (reg(operand) == Register::None) {
    return emit(Xbyak::Address(bits(), false, inFrame(slotOffset(operands_[operand].value))));
  }
  return isFloat(current_->type) ? emit(xmm(operand)) : emit(general(operand));
}

void X86Emitter::emitOperation() {
  switch (opcode()) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::FloatDiv: return current_->hasImmediate ? emitWithImmediate() : emitBinary();
    case Opcode::Shl:
    case Opcode::Shr:
    case Opcode::Sar: return emitShift();
    case Opcode::Div:
    case Opcode::Rem: return emitDivision();
    case Opcode::MulHigh: return as_.imul(general(2));
    case Opcode::Neg: return emitNegation();
    case Opcode::SignExtend:
      return withSource(1, [this](const Xbyak::Operand& from) { as_.movsxd(wide(reg(0)), from); });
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
  withSource(source, [this](const Xbyak::Operand& from) { emitIntegerBinary(general(0), from); });
}

void X86Emitter::emitIntegerBinary(const Xbyak::Reg& result, const Xbyak::Operand& source) {
  switch (opcode()) {
    case Opcode::Add: return as_.add(result, source);
    case Opcode::Sub: return as_.sub(result, source);
    case Opcode::Mul: return as_.imul(result, source);
    case Opcode::And: return as_.and_(result, source);
    case Opcode::Or: return as_.or_(result, source);
    default: return as_.xor_(result, source);
  }
}

void X86Emitter::emitWithImmediate() {
  const auto value = static_cast<int32_t>(current_->immediate);
  const Xbyak::Reg result = general(0);
  if (opcode() == Opcode::Mul) return as_.imul(result, general(1), value);
  if (reg(0) != reg(1)) {
    if (opcode() == Opcode::Add) return as_.lea(result, ptr[wide(reg(1)) + value]);
    as_.mov(result, general(1));
  }
  switch (opcode()) {
    case Opcode::Add: return as_.add(result, value);
    case Opcode::Sub: return as_.sub(result, value);
    case Opcode::And: return as_.and_(result, value);
    case Opcode::Or: return as_.or_(result, value);
    default: return as_.xor_(result, value);
  }
}

void X86Emitter::emitFloatBinary(const Xbyak::Xmm& result, const Xbyak::Operand& source) {
  const bool isSingle = current_->type == Type::F32;
  switch (opcode()) {
    case Opcode::Add: return isSingle ? as_.addss(result, source) : as_.addsd(result, source);
    case Opcode::Sub: return isSingle ? as_.subss(result, source) : as_.subsd(result, source);
    case Opcode::Mul: return isSingle ? as_.mulss(result, source) : as_.mulsd(result, source);
    default: return isSingle ? as_.divss(result, source) : as_.divsd(result, source);
  }
}

void X86Emitter::emitShift() {
  const Xbyak::Reg result = general(0);
  // BMI2 shifts leave their operand alone, and take the count in any register.
  if (cpu().has(CpuFeature::Bmi2) && (!current_->hasImmediate || reg(0) != reg(1))) {
    if (current_->hasImmediate) materialize(reg(0), current_->immediate, false);
    const auto count = general(current_->hasImmediate ? 0 : 2);
    const Xbyak::Reg32e to(result.getIdx(), bits());
    const Xbyak::Reg32e by(count.getIdx(), bits());
    if (opcode() == Opcode::Shl) return as_.shlx(to, general(1), by);
    return opcode() == Opcode::Shr ? as_.shrx(to, general(1), by) : as_.sarx(to, general(1), by);
  }
  if (reg(0) != reg(1)) as_.mov(result, general(1));
  const auto shiftBy = [&](const auto& count) {
    if (opcode() == Opcode::Shl) return as_.shl(result, count);
    return opcode() == Opcode::Shr ? as_.shr(result, count) : as_.sar(result, count);
  };
  current_->hasImmediate ? shiftBy(static_cast<int>(current_->immediate))
                         : shiftBy(Xbyak::util::cl);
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

void X86Emitter::emitNegation() {
  copy(reg(0), reg(1));
  if (!isFloat(current_->type)) return as_.neg(general(0));
  materialize(kEmitterScratch, fromDouble(current_->type, -0.0), false);
  as_.xorps(xmm(0), xmmOf(kEmitterScratch));
}

void X86Emitter::emitConversion() {
  const auto from = static_cast<Type>(current_->immediate);
  const bool toSingle = current_->type == Type::F32;
  if (!isFloat(current_->type)) return emitFloatToInteger(from);
  // These write only part of their register, and would wait for its old value.
  if (reg(0) != reg(1)) as_.xorps(xmm(0), xmm(0));
  if (isFloat(from)) return toSingle ? as_.cvtsd2ss(xmm(0), xmm(1)) : as_.cvtss2sd(xmm(0), xmm(1));
  const Xbyak::Reg source = sized(reg(1), static_cast<int>(bitWidth(from)));
  toSingle ? as_.cvtsi2ss(xmm(0), source) : as_.cvtsi2sd(xmm(0), source);
}

// The hardware gives the least integer for whatever does not fit. The IR gives 0 for NaN and the
// greatest integer for what is too large.
void X86Emitter::emitFloatToInteger(Type from) {
  const Xbyak::Reg result = general(0);
  const Xbyak::Xmm zero = xmmOf(kEmitterScratch);
  const Label unordered = newLabel();
  const Label done = newLabel();
  from == Type::F32 ? as_.cvttss2si(result, xmm(1)) : as_.cvttsd2si(result, xmm(1));
  as_.cmp(result, 1);
  as_.jumpIf(kNoOverflow, done);
  as_.xorps(zero, zero);
  from == Type::F32 ? as_.ucomiss(xmm(1), zero) : as_.ucomisd(xmm(1), zero);
  as_.jumpIf(kParity, unordered);
  as_.jumpIf(kBelow, done);
  as_.not_(result);
  emitJump(done);
  bind(unordered);
  materialize(reg(0), 0, false);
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

void X86Emitter::emitLoad() {
  switch (current_->type) {
    case Type::F32: return as_.movss(xmm(0), memory());
    case Type::F64: return as_.movsd(xmm(0), memory());
    case Type::I8:
    case Type::I16: return as_.movsx(sized(reg(0), 32), memory());
    case Type::U8:
    case Type::U16: return as_.movzx(sized(reg(0), 32), memory());
    default: return as_.mov(general(0), memory());
  }
}

void X86Emitter::emitStore() {
  if (current_->hasImmediate) {
    return as_.mov(memory(), llvm::SignExtend64(current_->immediate, bits()));
  }
  if (current_->type == Type::F32) return as_.movss(memory(), xmm(0));
  if (current_->type == Type::F64) return as_.movsd(memory(), xmm(0));
  as_.mov(memory(), general(0));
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
    if (current_->type == Type::F32) return as_.ucomiss(xmm(0), right);
    if (current_->type == Type::F64) return as_.ucomisd(xmm(0), right);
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
