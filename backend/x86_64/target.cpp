#include "backend/x86_64/target.h"

#include <elf.h>

#include "backend/x86_64/assembler.h"
#include "backend/x86_64/hooks.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

constexpr std::array kCallFixups = {ElfFacts::Fixup{R_X86_64_PLT32, 4, -4}};
constexpr std::array kAddressFixups = {ElfFacts::Fixup{R_X86_64_REX_GOTPCRELX, 4, -4}};

uint32_t dwarfNumber(Register reg) {
  constexpr std::array<uint8_t, 8> kOldest = {0, 2, 1, 3, 7, 6, 4, 5};
  constexpr uint32_t kFirstFloat = 17;
  const uint32_t number = hardwareNumber(reg);
  if (classOf(reg) == RegisterClass::Float) return kFirstFloat + number;
  return number < kOldest.size() ? kOldest[number] : number;
}

constexpr ElfFacts kElf = {
    .machine = EM_X86_64,
    .call = kCallFixups,
    .address = kAddressFixups,
    .absolute64 = R_X86_64_64,
    .relative32 = R_X86_64_PC32,
    .illegalInstruction = 0x0B0F0B0F,
    .dwarfNumber = dwarfNumber,
    .dwarfStackPointer = 7,
    .dwarfReturnAddress = 16,
    .callPushesReturnAddress = true,
};

constexpr Target kTarget = {
    .registers = kRegisters,
    .fewRegisters = {kRax, kRcx, kRdx, kRbx, kRsi, floatRegister(0), floatRegister(1),
                     floatRegister(2)},
    .convention = kConvention,
    .callReach = size_t{1} << 30,
    .elf = kElf,
    .nameOf = [](Register reg) -> std::string { return wide(reg).toString(); },
    .threadRegister = threadRegister,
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
