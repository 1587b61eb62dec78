#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/emitter.h"
#include "backend/aarch64/fill_stores.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {

void ArmEmitter::emitShortFill() {
  const uint32_t bytes = current_->byteCount;
  const uint32_t element = 1U << shiftOfSize();
  const bool isNear = llvm::isInt<16>(current_->displacement);
  const a64::Register base = isNear ? indexedBase(kMoveScratch) : address();

  const bool isSimd = cpu().has(CpuFeature::SimdFill) && bytes >= pairBytes(kFloatScratch);
  Register source = isSimd ? kFloatScratch : kScratch;
  uint32_t widest = pairBytes(source);
  if (current_->hasImmediate) {
    if (current_->immediate == 0 && !isSimd) {
      source = kZero;
    } else {
      as_.materialize(current_->immediate == 0 ? source : kScratch, current_->immediate);
      if (isSimd && current_->immediate != 0) repeatElement(as_, source, kScratch, 3);
    }
  } else if (!isSimd && current_->type == Type::I64) {
    source = reg(0);
  } else if (!isSimd && current_->type == Type::I32) {
    as_.orr(wide(source), wide(reg(0)), a64::Operand(wide(reg(0)), a64::LSL, 32));
  } else if (!isSimd && bytes <= kMostScalarStores * element) {
    source = reg(0);
    widest = element;
  } else {
    repeatElement(as_, source, reg(0), shiftOfSize());
  }
  storePlanned(as_, source, base, isNear ? current_->displacement : 0,
               planStores(bytes, {element, widest}));
}

void ArmEmitter::emitAddress() {
  const a64::Register base = indexedBase(current_->displacement == 0 ? reg(0) : kMoveScratch);
  if (current_->displacement != 0 || !base.Is(general(0))) {
    as_.addConstant(general(0), base, current_->displacement, kScratch);
  }
}

}  // namespace weir::backend::aarch64
