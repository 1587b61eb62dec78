#include "backend/x86_64/target.h"

#include <llvm/Support/Endian.h>

#include "backend/x86_64/hooks.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

void patchCall(std::span<uint8_t> code, uint32_t returnOffset, int64_t distance) {
  llvm::support::endian::write32le(&code[returnOffset - 4], static_cast<uint32_t>(distance));
}

constexpr Target kTarget = {
    .registers = kRegisters,
    .fewRegisters = {kRax, kRcx, kRdx, kRbx, kRsi, floatRegister(0), floatRegister(1),
                     floatRegister(2)},
    .convention = kConvention,
    .callReach = size_t{1} << 30,
    .detectCpu = detectCpu,
    .select = select,
    .emit = emit,
    .emitStubs = emitStubs,
    .patchCall = patchCall,
    .decode = decode,
};

}  // namespace

const Target& target() { return kTarget; }

}  // namespace weir::backend::x86_64
