#pragma once

#include "backend/cpu.h"
#include "backend/stubs.h"
#include "backend/x86_64/registers.h"

namespace Xbyak {  // NOLINT(readability-identifier-naming)
class CodeGenerator;
}

namespace weir::backend::x86_64 {

void emitFillStubs(Xbyak::CodeGenerator& as, Cpu cpu, Stubs& stubs);
void emitCopyStubs(Xbyak::CodeGenerator& as, Cpu cpu, Stubs& stubs);

}  // namespace weir::backend::x86_64
