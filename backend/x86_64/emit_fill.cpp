#include <bit>

#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/emitter.h"
#include "backend/x86_64/fill_stores.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

// A broadcast takes two instructions or more, so it does not pay for this few elements.
constexpr uint32_t kMostScalarStores = 3;
// Nor do 32-byte stores pay for their `vzeroupper` below this.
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

void X86Emitter::emitLongFill() {
  as_.rep();
  switch (bits()) {
    case 8: return as_.stosb();
    case 16: return as_.stosw();
    case 32: return as_.stosd();
    default: return as_.stosq();
  }
}

}  // namespace weir::backend::x86_64
