// The instructions that inline fills and the fill stubs both use.
#pragma once

#include "backend/aarch64/assembler.h"
#include "backend/fill_plan.h"

namespace weir::backend::aarch64 {

/// Repeats the low 2^`shift` bytes of `from` over all of `to`, which is a general register or a
/// vector.
void repeatElement(Assembler& as, Register to, Register from, unsigned shift);

/// The bytes of the widest store from `source`, which is a pair.
constexpr uint32_t pairBytes(Register source) {
  return classOf(source) == RegisterClass::Float ? 32 : 16;
}

/// Makes the stores of `plan`, from `displacement` bytes past `base`. kMoveScratch takes over from
/// `base` at an offset that an instruction cannot hold.
void storePlanned(Assembler& as, Register source, a64::Register base, int32_t displacement,
                  const StorePlan& plan);

}  // namespace weir::backend::aarch64
