#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/emitter.h"

namespace weir::backend::x86_64 {
namespace {

// Xbyak builds an address from bit fields, which takes longer than encoding the instruction.
constexpr auto kBases = [] {
  std::array<Xbyak::RegExp, 16> bases;
  for (int number = 0; number < 16; ++number) bases[number] = Xbyak::Reg64(number);
  return bases;
}();

}  // namespace

Xbyak::Address X86Emitter::memory() const {
  size_t at = operands_.size();
  if (current_->hasBase && !current_->hasIndex) {
    const auto negated = static_cast<size_t>(-int64_t{current_->displacement});
    return {static_cast<uint32_t>(bits()), false, kBases[hardwareNumber(reg(at - 1))] - negated};
  }
  Xbyak::RegExp address(static_cast<size_t>(int64_t{current_->displacement}));
  if (current_->hasIndex) address = address + wide(reg(--at)) * (1 << current_->indexShift);
  if (current_->hasBase) address = wide(reg(--at)) + address;
  return {static_cast<uint32_t>(bits()), false, address};
}

void X86Emitter::emitLoad() {
  withSource(1, [this](const Xbyak::Operand& from) {
    switch (current_->type) {
      case Type::F32: return as_.movss(xmm(0), memory());
      case Type::F64: return as_.movsd(xmm(0), memory());
      case Type::I8:
      case Type::I16: return as_.movsx(sized(reg(0), 32), from);
      case Type::U8:
      case Type::U16: return as_.movzx(sized(reg(0), 32), from);
      default: return as_.mov(general(0), from);
    }
  });
}

void X86Emitter::emitStore() {
  if (current_->hasImmediate) {
    return as_.mov(memory(), llvm::SignExtend64(current_->immediate, bits()));
  }
  if (current_->type == Type::F32) return as_.movss(memory(), xmm(0));
  if (current_->type == Type::F64) return as_.movsd(memory(), xmm(0));
  as_.mov(memory(), general(0));
}

void X86Emitter::emitUpdate() {
  const auto op = static_cast<Op>(current_->condition);
  as_.lock();
  current_->hasImmediate ? combine(op, memory(), static_cast<uint32_t>(current_->immediate))
                         : combine(op, memory(), general(0));
}

// Only `xadd` gives the old value of an update. A `cmpxchg` that fails reloads it.
void X86Emitter::emitUpdateInLoop() {
  const Label retry = newLabel();
  as_.mov(general(0), memory());
  bind(retry);
  as_.mov(general(1), general(0));
  combine(static_cast<Op>(current_->condition), general(1), general(2));
  as_.lock();
  as_.cmpxchg(memory(), general(1));
  as_.jumpIf(kNotEqual, retry);
}

}  // namespace weir::backend::x86_64
