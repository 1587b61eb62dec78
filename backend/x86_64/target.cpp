#include "backend/x86_64/target.h"

#include "backend/x86_64/hooks.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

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
    .emitEntryPoint = emitEntryPoint,
    .patch = patch,
    .writeVeneer = writeVeneer,
    .decode = decode,
};

}  // namespace

const Target& target() { return kTarget; }

}  // namespace weir::backend::x86_64
