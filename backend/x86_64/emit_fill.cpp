#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/emitter.h"
#include "backend/x86_64/fill_stores.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

// 32-byte stores do not pay for their `vzeroupper` below this.
constexpr uint32_t kLeastBytesForUpperHalf = 64;

// Bytes use up the mask in one store. Its top bits then select this many quadwords at the end of
// the range: with one more, a bit would be set before its quadword fits.
constexpr uint32_t kTailQuadwords = 7;

/// The longest fill that two masked stores make.
constexpr uint32_t maskedBytes(unsigned shift) {
  return kLineBytes + (shift == 0 ? kTailQuadwords * kWordSize : kLineBytes);
}

/// The longest that needs no loop, and a line more than a trip of the loop. The longer trip
/// measures better only for 4-byte elements.
constexpr uint32_t straightBytes(unsigned shift) { return (shift == 2 ? 4 : 3) * kLineBytes; }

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
  // Last first, so that no aligned word comes from two stores, which would stall a load of it.
  for (const auto [offset, width] : llvm::reverse(plan)) filler.store(start + offset, width);
  filler.release();
}

// The masked stores are hardly longer than a call, and leave the caller its registers. Each costs
// two cycles as it straddles two lines, but the arithmetic that would align them costs more.
void X86Emitter::emitMaskedFill() {
  using Xbyak::util::k1;
  const unsigned shift = sizeShift(current_->type, 0);
  const LongFill slow = longFills_.emplace_back(LongFill{current_, newLabel(), newLabel()});
  const Register count = reg(1);
  const Register temporary = reg(2);
  Register value = reg(0);
  if (isFloat(current_->type)) copy(value = temporary, reg(0));
  VectorFiller filler(as_, cpu(), kUpperVector, kLineBytes);
  filler.broadcast(value, shift);
  as_.cmp(wide(count), maskedBytes(shift) >> shift);
  as_.jumpIf(kAbove, slow.start);

  const Xbyak::RegExp start = memory().getRegExp();
  filler.setMask(count, temporary);
  filler.storeMasked(start, shift);
  if (shift == 0) {
    as_.kshiftrq(k1, k1, kLineBytes - kTailQuadwords);
    as_.lea(wide(temporary), memory());
    filler.storeMasked(wide(temporary) + wide(count) - (size_t{kTailQuadwords} * kWordSize), 3);
  } else {
    as_.kshiftrq(k1, k1, kLineBytes >> shift);
    filler.storeMasked(start + kLineBytes, shift);
  }
  bind(slow.done);
}

// Saving registers for the stub would take as long as several lines do, so only a fill
// that may use `rep stos` calls it.
void X86Emitter::emitLongFill(const LongFill& fill) {
  const unsigned shift = sizeShift(current_->type, 0);
  const uint32_t reach = straightBytes(shift);
  const Xbyak::Reg64 count = wide(reg(1));
  const Xbyak::Reg64 start = wide(reg(2));
  const Xbyak::Reg64 other = wide(reg(3));
  const Xbyak::RegExp end = start + count * (1 << shift);
  const Label loop = newLabel();
  const Label needsStub = newLabel();
  VectorFiller filler(as_, cpu(), kUpperVector, kLineBytes);

  bind(fill.start);
  as_.lea(start, memory());
  filler.store(start, kLineBytes);
  filler.store(end - kLineBytes, kLineBytes);
  for (uint32_t bytes = 3 * kLineBytes; bytes <= reach; bytes += kLineBytes) {
    const Label isLonger = newLabel();
    as_.cmp(count, bytes >> shift);
    as_.jumpIf(kAbove, isLonger);
    if (shift == 0) {  // The range may be shorter than two lines, so the third store is centred.
      as_.mov(other, count);
      as_.shr(other, 1);
      filler.store(start + other - (kLineBytes / 2), kLineBytes);
    } else {
      for (uint32_t offset = kLineBytes; offset + kLineBytes < bytes; offset += kLineBytes) {
        filler.store(start + offset, kLineBytes);
      }
    }
    emitJump(fill.done);
    bind(isLonger);
  }

  // Only whole lines are left. A trip stores those after the one that it points to, and the last
  // trip is moved back to end with the last whole line.
  const auto storeTrip = [&](const Xbyak::Reg64& line) {
    for (uint32_t offset = kLineBytes; offset < reach; offset += kLineBytes) {
      filler.store(line + offset, kLineBytes);
    }
  };
  as_.cmp(count, kLeastRepBytes >> shift);
  as_.jumpIf(kAboveOrEqual, needsStub);
  as_.lea(other, Xbyak::util::ptr[end - reach]);
  as_.and_(start, -kLineBytes);
  as_.and_(other, -kLineBytes);
  bind(loop);
  storeTrip(start);
  as_.add(start, reach - kLineBytes);
  as_.cmp(start, other);
  as_.jumpIf(kBelow, loop);
  storeTrip(other);
  emitJump(fill.done);

  bind(needsStub);
  emitPreservingFillCall(reg(2), reg(0), reg(1));
  emitJump(fill.done);
}

void X86Emitter::emitPreservingFillCall(Register start, Register value, Register count) {
  llvm::SmallVector<Register, 8> kept;
  for (const Register each : kDestroyedByFill) kept.push_back(each);
  growFrame(redZone_);
  for (const Register each : kept) pushWord(each);
  // Through the stack, as any operand may be in another's place.
  pushWord(start);
  pushWord(count);
  copy(kRsi, value);
  popWord(kRdx);
  popWord(kRdi);
  call(*current_, {Symbol::Kind::Fill, sizeShift(current_->type, 0)});
  for (const Register each : llvm::reverse(kept)) popWord(each);
  growFrame(-int64_t{redZone_});
}

void X86Emitter::emitSlowPaths() {
  for (const LongFill& fill : longFills_) {
    current_ = fill.instruction;
    operands_ = function().operandsOf(*current_);
    emitLongFill(fill);
  }
}

}  // namespace weir::backend::x86_64
