#include "backend/fill_plan.h"
#include "backend/x86_64/emitter.h"

namespace weir::backend::x86_64 {

void X86Emitter::emitShift() {
  const Xbyak::Reg result = general(0);
  // BMI2 shifts leave their operand alone, and take the count in any register.
  const bool hasBmi2 = cpu().has(CpuFeature::Bmi2);
  const Xbyak::Reg32e to(result.getIdx(), bits());
  if (hasBmi2 && opcode() == Opcode::Rotr && current_->hasImmediate) {
    return as_.rorx(to, general(1), static_cast<uint8_t>(current_->immediate));
  }
  if (hasBmi2 && opcode() != Opcode::Rotr && (!current_->hasImmediate || reg(0) != reg(1))) {
    if (current_->hasImmediate) materialize(reg(0), current_->immediate, false);
    const auto count = general(current_->hasImmediate ? 0 : 2);
    const Xbyak::Reg32e by(count.getIdx(), bits());
    if (opcode() == Opcode::Shl) return as_.shlx(to, general(1), by);
    return opcode() == Opcode::Shr ? as_.shrx(to, general(1), by) : as_.sarx(to, general(1), by);
  }
  if (reg(0) != reg(1)) as_.mov(result, general(1));
  const auto shiftBy = [&](const auto& count) {
    if (opcode() == Opcode::Rotr) return as_.ror(result, count);
    if (opcode() == Opcode::Shl) return as_.shl(result, count);
    return opcode() == Opcode::Shr ? as_.shr(result, count) : as_.sar(result, count);
  };
  current_->hasImmediate ? shiftBy(static_cast<int>(current_->immediate))
                         : shiftBy(Xbyak::util::cl);
}

// `bsr` and `bsf` give the position of a bit, and set the zero flag if there is none.
void X86Emitter::emitZeroCount() {
  const Xbyak::Reg result = general(0);
  const bool isLeading = opcode() == Opcode::Clz;
  if (cpu().has(isLeading ? CpuFeature::Lzcnt : CpuFeature::Bmi1)) {
    return isLeading ? as_.lzcnt(result, general(1)) : as_.tzcnt(result, general(1));
  }
  materialize(reg(2), isLeading ? (2 * bits()) - 1 : bits(), false);
  isLeading ? as_.bsr(result, general(1)) : as_.bsf(result, general(1));
  as_.cmovz(result, general(2));
  if (isLeading) as_.xor_(result, bits() - 1);
}

// Without the instruction: count in pairs of bits, then nibbles and bytes, and sum the bytes.
void X86Emitter::emitPopcount() {
  const Xbyak::Reg result = general(0);
  if (cpu().has(CpuFeature::Popcnt)) return as_.popcnt(result, general(1));
  const Xbyak::Reg upper = general(2);
  const Xbyak::Reg mask = general(3);
  const auto split = [&](int count, uint8_t maskByte) {
    as_.mov(upper, result);
    as_.shr(upper, count);
    materialize(reg(3), repeated(maskByte, 0) >> (64 - bits()), false);
  };
  copy(reg(0), reg(1));
  split(1, 0x55);
  as_.and_(upper, mask);
  as_.sub(result, upper);
  split(2, 0x33);
  as_.and_(upper, mask);
  as_.and_(result, mask);
  as_.add(result, upper);
  split(4, 0x0F);
  as_.add(result, upper);
  as_.and_(result, mask);
  materialize(reg(3), repeated(1, 0) >> (64 - bits()), false);
  as_.imul(result, mask);
  as_.shr(result, bits() - 8);
}

}  // namespace weir::backend::x86_64
