#include "backend/aarch64/target.h"

#include "backend/aarch64/hooks.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {
namespace {

constexpr Target kTarget = {
    .registers = kRegisters,
    .fewRegisters = {generalRegister(0), generalRegister(1), generalRegister(2), generalRegister(3),
                     generalRegister(19), floatRegister(0), floatRegister(1), floatRegister(8)},
    .convention = kConvention,
    .callReach = size_t{128} << 20,
    .detectCpu = detectCpu,
    .select = select,
    .emit = emit,
    .emitStubs = emitStubs,
    .emitEntryPoint = emitEntryPoint,
    .patch = patch,
    .writeVeneer = writeVeneer,
    .decode = decode,
#ifndef __aarch64__
    .createSimulator = createSimulator,
#endif
};

}  // namespace

const Target& target() { return kTarget; }

}  // namespace weir::backend::aarch64
