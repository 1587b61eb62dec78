#include "backend/aarch64/target.h"

#include <elf.h>

#include <fmt/core.h>

#include "backend/aarch64/hooks.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {
namespace {

constexpr std::array kCallFixups = {ElfFacts::Fixup{R_AARCH64_CALL26, 4, 0}};
constexpr std::array kAddressFixups = {ElfFacts::Fixup{R_AARCH64_ADR_GOT_PAGE, 8, 0},
                                       ElfFacts::Fixup{R_AARCH64_LD64_GOT_LO12_NC, 4, 0}};
constexpr uint32_t kFirstDwarfFloat = 64;

constexpr ElfFacts kElf = {
    .machine = EM_AARCH64,
    .call = kCallFixups,
    .address = kAddressFixups,
    .absolute64 = R_AARCH64_ABS64,
    .relative32 = R_AARCH64_PREL32,
    .illegalInstruction = 0,
    .dwarfNumber =
        [](Register reg) {
          return hardwareNumber(reg) +
                 (classOf(reg) == RegisterClass::Float ? kFirstDwarfFloat : 0);
        },
    .dwarfStackPointer = 31,
    .dwarfReturnAddress = 30,
    .callPushesReturnAddress = false,
};

constexpr Target kTarget = {
    .registers = kRegisters,
    .fewRegisters = {generalRegister(0), generalRegister(1), generalRegister(2), generalRegister(3),
                     generalRegister(19), floatRegister(0), floatRegister(1), floatRegister(8)},
    .convention = kConvention,
    .callReach = size_t{128} << 20,
    .elf = kElf,
    .nameOf = [](Register reg) { return fmt::format("x{}", hardwareNumber(reg)); },
    .threadRegister = threadRegister,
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
