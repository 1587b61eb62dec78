#include "backend/x86_64/emitter.h"
#include "backend/x86_64/registers.h"
#include "ir/graph/evaluate.h"

namespace weir::backend::x86_64 {

void X86Emitter::emitFloatBinary(const Xbyak::Xmm& result, const Xbyak::Operand& source) {
  const bool isSingle = current_->type == Type::F32;
  switch (opcode()) {
    case Opcode::Add: return isSingle ? as_.addss(result, source) : as_.addsd(result, source);
    case Opcode::Sub: return isSingle ? as_.subss(result, source) : as_.subsd(result, source);
    case Opcode::Mul: return isSingle ? as_.mulss(result, source) : as_.mulsd(result, source);
    case Opcode::Min:
    case Opcode::Max: return emitFloatExtreme(result, source);
    default: return isSingle ? as_.divss(result, source) : as_.divsd(result, source);
  }
}

void X86Emitter::compareFloats(const Xbyak::Xmm& left, const Xbyak::Operand& right) {
  current_->type == Type::F32 ? as_.ucomiss(left, right) : as_.ucomisd(left, right);
}

// The hardware gives its second operand for NaN and for zeros of either sign. A NaN stays one when
// more bits are set, and of two equal values the lesser has every bit that either has.
void X86Emitter::emitFloatExtreme(const Xbyak::Xmm& result, const Xbyak::Operand& source) {
  const bool isSingle = current_->type == Type::F32;
  const bool isMin = opcode() == Opcode::Min;
  const Xbyak::Xmm other = source.isMEM() ? xmmOf(kEmitterScratch) : Xbyak::Xmm(source.getIdx());
  if (source.isMEM())
    isSingle ? as_.movss(other, source.getAddress()) : as_.movsd(other, source.getAddress());
  const Label differ = newLabel();
  const Label done = newLabel();
  compareFloats(result, other);
  as_.jumpIf(kNotEqual, differ);
  if (!isMin) {
    const Label unordered = newLabel();
    as_.jumpIf(kParity, unordered);
    as_.andps(result, other);
    emitJump(done);
    bind(unordered);
  }
  as_.orps(result, other);
  emitJump(done);
  bind(differ);
  if (isMin) {
    isSingle ? as_.minss(result, other) : as_.minsd(result, other);
  } else {
    isSingle ? as_.maxss(result, other) : as_.maxsd(result, other);
  }
  bind(done);
}

void X86Emitter::emitSignChange() {
  const auto sign = static_cast<uint64_t>(fromDouble(current_->type, -0.0));
  const bool flips = opcode() == Opcode::Neg;
  materialize(kEmitterScratch, flips ? sign : sign - 1, false);
  flips ? as_.xorps(xmm(0), xmmOf(kEmitterScratch)) : as_.andps(xmm(0), xmmOf(kEmitterScratch));
}

// Like rounding, it writes only part of its register. In place, it waits for no older value.
void X86Emitter::emitSquareRoot() {
  copy(reg(0), reg(1));
  current_->type == Type::F32 ? as_.sqrtss(xmm(0), xmm(0)) : as_.sqrtsd(xmm(0), xmm(0));
}

void X86Emitter::emitRounding() {
  constexpr uint8_t kNeverInexact = 8;
  copy(reg(0), reg(1));
  if (!cpu().has(CpuFeature::Sse41)) return emitRoundingThroughInteger();
  const uint8_t mode = current_->condition | kNeverInexact;
  current_->type == Type::F32 ? as_.roundss(xmm(0), xmm(0), mode)
                              : as_.roundsd(xmm(0), xmm(0), mode);
}

// What does not fit 64 bits is whole already, or NaN. The rest is rounded to the nearest integer,
// moved by one if that went the wrong way, and given back its sign, which matters for zero.
void X86Emitter::emitRoundingThroughInteger() {
  const bool isSingle = current_->type == Type::F32;
  const auto rounding = static_cast<Rounding>(current_->condition);
  const Xbyak::Reg64 whole = wide(reg(2));
  const auto toFloat = [&] {
    isSingle ? as_.cvtsi2ss(xmm(0), whole) : as_.cvtsi2sd(xmm(0), whole);
  };
  const Label done = newLabel();
  isSingle ? as_.cvtss2si(whole, xmm(1)) : as_.cvtsd2si(whole, xmm(1));
  as_.cmp(whole, 1);
  as_.jumpIf(kOverflow, done);
  toFloat();
  if (rounding != Rounding::Nearest) {
    const bool isDown = rounding == Rounding::Down;
    compareFloats(xmm(isDown ? 1 : 0), xmm(isDown ? 0 : 1));
    isDown ? as_.sbb(whole, 0) : as_.adc(whole, 0);
    toFloat();
  }
  materialize(kEmitterScratch, fromDouble(current_->type, -0.0), false);
  as_.andps(xmmOf(kEmitterScratch), xmm(1));
  as_.orps(xmm(0), xmmOf(kEmitterScratch));
  bind(done);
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

}  // namespace weir::backend::x86_64
