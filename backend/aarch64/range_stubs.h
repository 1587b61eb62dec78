#pragma once

#include "backend/aarch64/assembler.h"
#include "backend/aarch64/registers.h"
#include "backend/stubs.h"

namespace weir::backend::aarch64 {

/// `labelCount` is the first label that is free, before and after.
void emitFillStubs(Assembler& as, uint32_t& labelCount, Cpu cpu, Stubs& stubs);
void emitCopyStubs(Assembler& as, uint32_t& labelCount, Stubs& stubs);

}  // namespace weir::backend::aarch64
