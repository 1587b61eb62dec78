// Plain accesses are unordered. Atomics acquire and release, which on this architecture also orders
// them among themselves: they are sequentially consistent.
#include "backend/aarch64/emitter.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {

a64::Register ArmEmitter::indexedBase(Register spare) {
  const Operand& last = operands_.back();
  if (!current_->hasIndex) return wide(last.reg);
  const unsigned shift = current_->indexShift;
  if (!current_->hasBase) {
    as_.lsl(wide(spare), wide(last.reg), shift);
    return wide(spare);
  }
  as_.add(wide(spare), wide(reg(operands_.size() - 2)),
          function().values[last.value].kind == ValueKind::NarrowReference
              ? a64::Operand(sized(last.reg, 32), a64::UXTW, shift)
              : a64::Operand(wide(last.reg), a64::LSL, shift));
  return wide(spare);
}

a64::MemOperand ArmEmitter::memory() {
  const unsigned shift = current_->indexShift;
  if (current_->hasBase && current_->hasIndex && current_->displacement == 0 &&
      (shift == 0 || shift == shiftOfSize())) {
    return {wide(reg(operands_.size() - 2)), wide(operands_.back().reg), a64::LSL, shift};
  }
  return as_.at(indexedBase(kScratch), current_->displacement, shiftOfSize(), kMoveScratch);
}

a64::MemOperand ArmEmitter::pairMemory() {
  return a64::MemOperand(indexedBase(kScratch), current_->displacement);
}

a64::Register ArmEmitter::address() {
  const a64::Register base = indexedBase(kMoveScratch);
  if (current_->displacement == 0) return base;
  as_.addConstant(wide(kMoveScratch), base, current_->displacement, kScratch);
  return wide(kMoveScratch);
}

void ArmEmitter::emitLoad() {
  const a64::MemOperand from = memory();
  switch (current_->type) {
    case Type::I8: return as_.ldrsb(general(0), from);
    case Type::U8: return as_.ldrb(general(0), from);
    case Type::I16: return as_.ldrsh(general(0), from);
    case Type::U16: return as_.ldrh(general(0), from);
    default: return as_.ldr(either(0), from);
  }
}

void ArmEmitter::emitStore(const a64::MemOperand& to) {
  switch (shiftOfSize()) {
    case 0: return as_.strb(general(0), to);
    case 1: return as_.strh(general(0), to);
    default: return as_.str(either(0), to);
  }
}

void ArmEmitter::emitExchange() {
  const a64::MemOperand slot(address());
  if (cpu().has(CpuFeature::Lse)) return as_.swpal(general(1), general(0), slot);
  const a64::Register failed = sized(kScratch, 32);
  const Label retry = newLabel();
  bind(retry);
  as_.ldaxr(general(0), slot);
  as_.stlxr(failed, general(1), slot);
  as_.jumpIfZero(failed, false, retry);
}

void ArmEmitter::emitUpdate() {
  const auto op = static_cast<Op>(current_->condition);
  const a64::MemOperand slot(address());
  const a64::Register old = general(0);
  const a64::Register value = general(1);
  const a64::Register scratch = sized(kScratch, bits());
  if (cpu().has(CpuFeature::Lse)) {
    switch (op) {
      case Op::Add: return as_.ldaddal(value, old, slot);
      case Op::And: as_.mvn(scratch, value); return as_.ldclral(scratch, old, slot);
      case Op::Or: return as_.ldsetal(value, old, slot);
      default: return as_.ldeoral(value, old, slot);
    }
  }
  const a64::Register failed = sized(reg(2), 32);
  const Label retry = newLabel();
  bind(retry);
  as_.ldaxr(old, slot);
  switch (op) {
    case Op::Add: as_.add(scratch, old, value); break;
    case Op::And: as_.and_(scratch, old, value); break;
    case Op::Or: as_.orr(scratch, old, value); break;
    default: as_.eor(scratch, old, value);
  }
  as_.stlxr(failed, scratch, slot);
  as_.jumpIfZero(failed, false, retry);
}

void ArmEmitter::emitCompareExchange() {
  const a64::MemOperand slot(address());
  const a64::Register found = sized(kScratch, bits());
  if (cpu().has(CpuFeature::Lse)) {
    as_.mov(found, general(0));
    as_.casal(found, general(1), slot);
    return as_.cmp(found, general(0));
  }
  const a64::Register failed = sized(kScratch, 32);
  const Label retry = newLabel();
  const Label done = newLabel();
  bind(retry);
  as_.ldaxr(found, slot);
  as_.cmp(found, general(0));
  as_.jumpIf(a64::ne, done);
  as_.stlxr(failed, general(1), slot);
  as_.jumpIfZero(failed, false, retry);
  bind(done);
}

}  // namespace weir::backend::aarch64
