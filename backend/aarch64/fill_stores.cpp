#include "backend/aarch64/fill_stores.h"

#include <bit>

#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {

void repeatElement(Assembler& as, Register to, Register from, unsigned shift) {
  if (classOf(to) == RegisterClass::General) {
    as.copy(to, from);
    for (unsigned bits = 8U << shift; bits < 64; bits *= 2) as.bfi(wide(to), wide(to), bits, bits);
    return;
  }
  const auto lanesOf = [shift](Register reg) {
    return a64::VRegister(static_cast<int>(hardwareNumber(reg)), 128, 16 >> shift);
  };
  if (classOf(from) == RegisterClass::Float) return as.dup(lanesOf(to), lanesOf(from), 0);
  as.dup(lanesOf(to), sized(from, shift == 3 ? 64 : 32));
}

void storePlanned(Assembler& as, Register source, a64::Register base, int32_t displacement,
                  const StorePlan& plan) {
  int64_t start = displacement;  // From `base`.
  for (const auto [offset, width] : plan) {
    const bool isPair = width == pairBytes(source);
    const auto shift = static_cast<unsigned>(std::countr_zero(width)) - (isPair ? 1 : 0);
    const int64_t distance = start + offset;
    if (isPair
            ? !Assembler::IsImmLSPair(distance, shift)
            : !Assembler::IsImmLSScaled(distance, shift) && !Assembler::IsImmLSUnscaled(distance)) {
      as.addConstant(wide(kMoveScratch), base, distance, Register::None);
      base = wide(kMoveScratch);
      start -= distance;
    }
    const a64::MemOperand to(base, start + offset);
    if (isPair) {
      as.stp(sizedAny(source, 8 << shift), sizedAny(source, 8 << shift), to);
    } else if (shift >= 2 || classOf(source) == RegisterClass::Float) {
      as.str(sizedAny(source, 8 << shift), to);
    } else {
      shift == 0 ? as.strb(sized(source, 32), to) : as.strh(sized(source, 32), to);
    }
  }
}

}  // namespace weir::backend::aarch64
