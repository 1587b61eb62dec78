#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/emitter.h"
#include "backend/x86_64/fill_stores.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

// 32-byte stores do not pay for their `vzeroupper` below this.
constexpr uint32_t kLeastBytesForUpperHalf = 64;

}  // namespace

void X86Emitter::emitShortFill() {
  const uint32_t bytes = current_->byteCount;
  const unsigned shift = sizeShift(current_->type, 0);
  const uint32_t element = 1U << shift;
  const bool isConstant = current_->hasImmediate;
  const int64_t pattern = current_->immediate;
  const Xbyak::RegExp start = memory().getRegExp();

  if (isConstant && bytes < (llvm::isInt<32>(pattern) ? 16 : 8)) {
    for (const auto [offset, width] : planStores(bytes, {element, 8})) {
      as_.mov(Xbyak::Address(width * 8, false, start + offset),
              llvm::SignExtend64(pattern, width * 8));
    }
    return;
  }
  if (!isConstant && bytes <= kMostScalarStores * element) {
    for (const auto [offset, width] : planStores(bytes, {element, element})) {
      if (isFloat(current_->type)) {
        VectorFiller(as_, cpu(), reg(0), width).store(start + offset, width);
      } else {
        as_.mov(Xbyak::util::ptr[start + offset], general(0));
      }
    }
    return;
  }

  const bool isZero = isConstant && pattern == 0;
  const uint32_t widest = isZero || bytes >= kLeastBytesForUpperHalf ? vectorBytes(cpu()) : 16;
  const StorePlan plan = planStores(bytes, {4, widest});
  VectorFiller filler(as_, cpu(), kEmitterScratch, plan.front().width);
  if (isZero) {
    filler.clear();
  } else if (isConstant) {
    materialize(kEmitterScratch, pattern, true);
    if (bytes >= 16) filler.broadcast(kEmitterScratch, 3);
  } else {
    filler.broadcast(reg(0), shift);
  }
  for (const auto [offset, width] : plan) filler.store(start + offset, width);
  filler.release();
}

// The masked stores are hardly longer than a call, and leave the caller its registers.
void X86Emitter::emitMaskedFill() {
  const unsigned shift = sizeShift(current_->type, 0);
  const LongFill slow = longFills_.emplace_back(LongFill{current_, newLabel(), newLabel()});
  as_.cmp(wide(reg(1)), kMaskedFillBytes >> shift);
  as_.jumpIf(kAbove, slow.start);
  Register value = reg(0);
  if (isFloat(current_->type)) copy(value = kMaskTemporaries[0], reg(0));
  VectorFiller filler(as_, cpu(), kUpperVector, 64);
  filler.broadcast(value, shift);
  filler.storeMasked(memory().getRegExp(), reg(1), shift, kMaskTemporaries);
  bind(slow.done);
}

void X86Emitter::emitSlowPaths() {
  using Xbyak::util::rsp;
  const auto [value, address] = kMaskTemporaries;
  llvm::SmallVector<Register, 8> kept;
  for (const Register each : kDestroyedByFill) kept.push_back(each);
  for (const LongFill& slow : longFills_) {
    current_ = slow.instruction;
    operands_ = function().operandsOf(*current_);
    bind(slow.start);
    as_.lea(wide(address), memory());
    copy(value, reg(0));
    if (redZone_ != 0) as_.sub(rsp, redZone_);
    for (const Register each : kept) as_.push(wide(each));
    copy(kRdx, reg(1));
    copy(kRdi, address);
    copy(kRsi, value);
    call({Symbol::Kind::Fill, sizeShift(current_->type, 0)});
    for (const Register each : llvm::reverse(kept)) as_.pop(wide(each));
    if (redZone_ != 0) as_.add(rsp, redZone_);
    emitJump(slow.done);
  }
}

void X86Emitter::emitStubCall(Symbol::Kind kind) {
  if (redZone_ != 0) as_.sub(Xbyak::util::rsp, redZone_);
  call({kind, static_cast<uint32_t>(current_->immediate)});
  if (redZone_ != 0) as_.add(Xbyak::util::rsp, redZone_);
}

}  // namespace weir::backend::x86_64
