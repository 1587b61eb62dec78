#include "backend/aarch64/emitter.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {

a64::Operand ArmEmitter::flexible(size_t operand) const {
  if (current_->hasImmediate) return current_->immediate;
  const unsigned amount = current_->indexShift;
  switch (static_cast<Modifier>(current_->condition)) {
    case Modifier::Shl: return {general(operand), a64::LSL, amount};
    case Modifier::Shr: return {general(operand), a64::LSR, amount};
    case Modifier::Sar: return {general(operand), a64::ASR, amount};
    case Modifier::SignExtend: break;
  }
  return a64::Operand(sized(reg(operand), 32), a64::SXTW, amount);
}

void ArmEmitter::emitOperation() {
  switch (opcode()) {
    case Opcode::Shl:
    case Opcode::Shr:
    case Opcode::Sar:
    case Opcode::Rotr: return emitShift();
    case Opcode::Bitcast:
      if (classOf(reg(0)) == classOf(reg(1))) return as_.copy(reg(0), reg(1));
      return isFloat(current_->type) ? as_.fmov(floating(0), general(1))
                                     : as_.fmov(general(0), floating(1));
    case Opcode::Convert: return emitConversion();
    case Opcode::Encode:
    case Opcode::Decode: return emitRecoding();
    case Opcode::Load: return emitLoad();
    case Opcode::LoadSigned: return as_.ldrsw(wide(reg(0)), memory());
    case Opcode::LoadPair: return as_.ldp(either(0), either(1), pairMemory());
    case Opcode::Store: return emitStore(memory());
    case Opcode::ShortFill: return emitShortFill();
    case Opcode::Address: return emitAddress();
    case Opcode::StorePair: return as_.stp(either(0), either(1), pairMemory());
    case Opcode::Exchange: return emitExchange();
    case Opcode::Update: return emitUpdate();
    case Opcode::CompareExchange: return emitCompareExchange();
    case Opcode::OrderStores: return as_.dmb(a64::InnerShareable, a64::BarrierWrites);
    case Opcode::OrderLoads: return as_.dmb(a64::InnerShareable, a64::BarrierReads);
    case Opcode::OrderAll: return as_.dmb(a64::InnerShareable, a64::BarrierAll);
    case Opcode::Compare:
    case Opcode::Test: return emitComparison();
    case Opcode::Set: return as_.cset(sized(reg(0), 32), condition());
    default: return isFloat(current_->type) ? emitFloatOperation() : emitIntegerOperation();
  }
}

// The least integer divided by -1 wraps, as in the IR.
void ArmEmitter::emitIntegerOperation() {
  const a64::Register result = general(0);
  const a64::Register left = general(1);
  switch (opcode()) {
    case Opcode::Add: return as_.add(result, left, flexible(2));
    case Opcode::Sub: return as_.sub(result, left, flexible(2));
    case Opcode::AddWithFlags: return as_.adds(result, left, flexible(2));
    case Opcode::SubWithFlags: return as_.subs(result, left, flexible(2));
    case Opcode::And: return as_.and_(result, left, flexible(2));
    case Opcode::AndNot: return as_.bic(result, left, flexible(2));
    case Opcode::Or: return as_.orr(result, left, flexible(2));
    case Opcode::Xor: return as_.eor(result, left, flexible(2));
    case Opcode::Mul: return as_.mul(result, left, general(2));
    case Opcode::MulHigh: return as_.smulh(result, left, general(2));
    case Opcode::UMulHigh: return as_.umulh(result, left, general(2));
    case Opcode::MulWithFlags: return emitCheckedProduct();
    case Opcode::MulAdd: return as_.madd(result, left, general(2), general(3));
    case Opcode::MulSub: return as_.msub(result, left, general(2), general(3));
    case Opcode::Div: return as_.sdiv(result, left, general(2));
    case Opcode::UDiv: return as_.udiv(result, left, general(2));
    case Opcode::Rem:
    case Opcode::URem: {
      const a64::Register quotient = sized(kScratch, bits());
      opcode() == Opcode::Rem ? as_.sdiv(quotient, left, general(2))
                              : as_.udiv(quotient, left, general(2));
      return as_.msub(result, quotient, general(2), left);
    }
    case Opcode::ExtractBits:
      return as_.ubfx(result, left, current_->indexShift,
                      static_cast<unsigned>(current_->immediate));
    case Opcode::Neg: return as_.neg(result, left);
    case Opcode::Not: return as_.mvn(result, left);
    case Opcode::SignExtend:
      return as_.sbfx(result, left, 0, static_cast<unsigned>(current_->immediate));
    case Opcode::Clz: return as_.clz(result, left);
    case Opcode::Ctz: as_.rbit(result, left); return as_.clz(result, result);
    case Opcode::Popcount: return emitPopcount();
    case Opcode::Bswap: return as_.rev(result, left);
    default: return as_.csel(result, left, general(2), condition());
  }
}

// A product fits if its upper half only repeats the sign of its lower half.
void ArmEmitter::emitCheckedProduct() {
  const a64::Register exact = wide(kScratch);
  if (bits() == 32) {
    as_.smull(exact, general(1), general(2));
    as_.cmp(exact, a64::Operand(exact.W(), a64::SXTW));
    return as_.mov(general(0), exact.W());
  }
  as_.smulh(exact, general(1), general(2));
  as_.mul(general(0), general(1), general(2));
  as_.cmp(exact, a64::Operand(general(0), a64::ASR, 63));
}

// Only vectors have their bits counted, a byte at a time.
void ArmEmitter::emitPopcount() {
  const a64::VRegister counts = sizedFloat(kFloatScratch, 64);
  as_.fmov(counts, wide(reg(1)));
  as_.cnt(counts.V8B(), counts.V8B());
  as_.addv(counts.B(), counts.V8B());
  as_.fmov(sized(reg(0), 32), counts.S());
}

void ArmEmitter::emitFloatOperation() {
  const a64::VRegister result = floating(0);
  const a64::VRegister left = floating(1);
  switch (opcode()) {
    case Opcode::Add: return as_.fadd(result, left, floating(2));
    case Opcode::Sub: return as_.fsub(result, left, floating(2));
    case Opcode::Mul: return as_.fmul(result, left, floating(2));
    case Opcode::Div: return as_.fdiv(result, left, floating(2));
    case Opcode::Min: return as_.fmin(result, left, floating(2));
    case Opcode::Max: return as_.fmax(result, left, floating(2));
    case Opcode::Neg: return as_.fneg(result, left);
    case Opcode::Abs: return as_.fabs(result, left);
    case Opcode::Sqrt: return as_.fsqrt(result, left);
    case Opcode::Floor: return as_.frintm(result, left);
    case Opcode::Ceil: return as_.frintp(result, left);
    case Opcode::Nearest: return as_.frintn(result, left);
    default: return as_.fcsel(result, left, floating(2), condition());
  }
}

// The hardware masks a count as the IR does.
void ArmEmitter::emitShift() {
  const a64::Register result = general(0);
  const a64::Register value = general(1);
  if (current_->hasImmediate) {
    const auto count = static_cast<unsigned>(current_->immediate);
    if (opcode() == Opcode::Rotr) return as_.ror(result, value, count);
    if (opcode() == Opcode::Shl) return as_.lsl(result, value, count);
    return opcode() == Opcode::Shr ? as_.lsr(result, value, count) : as_.asr(result, value, count);
  }
  const a64::Register count = general(2);
  if (opcode() == Opcode::Rotr) return as_.rorv(result, value, count);
  if (opcode() == Opcode::Shl) return as_.lslv(result, value, count);
  opcode() == Opcode::Shr ? as_.lsrv(result, value, count) : as_.asrv(result, value, count);
}

// The hardware saturates, and gives 0 for NaN, as the IR does.
void ArmEmitter::emitConversion() {
  const auto from = static_cast<Type>(current_->immediate);
  const auto fromBits = 8 << sizeShift(from, 0);
  if (!isFloat(from)) return as_.scvtf(floating(0), sized(reg(1), fromBits));
  const a64::VRegister source = sizedFloat(reg(1), fromBits);
  isFloat(current_->type) ? as_.fcvt(floating(0), source) : as_.fcvtzs(general(0), source);
}

void ArmEmitter::emitRecoding() {
  constexpr unsigned kShift = RefEncoding::kShift;
  const a64::Register result = wide(reg(0));
  const a64::Register source = wide(reg(1));
  const bool isEncoding = opcode() == Opcode::Encode;
  if (operands_.size() == 2) {
    return isEncoding ? as_.lsr(result, source, kShift) : as_.lsl(result, source, kShift);
  }
  const a64::Register base = wide(reg(2));
  const bool mayBeNull = current_->immediate != 0;
  if (isEncoding) {  // Only null lies below the base.
    mayBeNull ? as_.subs(result, source, base) : as_.sub(result, source, base);
    as_.lsr(result, result, kShift);
  } else {
    if (mayBeNull) as_.cmp(source.W(), 0);
    as_.add(result, base, a64::Operand(source.W(), a64::UXTW, kShift));
  }
  if (mayBeNull) as_.csel(result, result, a64::xzr, isEncoding ? a64::hs : a64::ne);
}

void ArmEmitter::emitComparison() {
  if (isFloat(current_->type)) {
    return current_->hasImmediate ? as_.fcmp(floating(0), 0.0) : as_.fcmp(floating(0), floating(1));
  }
  const int64_t immediate = current_->immediate;
  if (opcode() == Opcode::Compare) {
    return immediate < 0 ? as_.cmn(general(0), -immediate) : as_.cmp(general(0), flexible(1));
  }
  if (!current_->hasImmediate || Assembler::IsImmLogical(immediate, bits())) {
    return as_.tst(general(0), flexible(1));
  }
  as_.materialize(kScratch, immediate);
  as_.tst(general(0), sized(kScratch, bits()));
}

}  // namespace weir::backend::aarch64
