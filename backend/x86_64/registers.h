#pragma once

#include <array>

#include "backend/calling_convention.h"
#include "backend/cpu.h"
#include "backend/thread_register.h"
#include "weir/model_description.h"

namespace weir::backend::x86_64 {

inline constexpr Register kRax = generalRegister(0);
inline constexpr Register kRcx = generalRegister(1);
inline constexpr Register kRdx = generalRegister(2);
inline constexpr Register kRbx = generalRegister(3);
inline constexpr Register kRsp = generalRegister(4);
inline constexpr Register kRbp = generalRegister(5);
inline constexpr Register kRsi = generalRegister(6);
inline constexpr Register kRdi = generalRegister(7);

inline constexpr Register kUsualThread = generalRegister(15);
/// For the emitter, within one instruction or move.
inline constexpr Register kEmitterScratch = floatRegister(14);
inline constexpr Register kMoveScratch = floatRegister(15);

inline constexpr RegisterFacts kRegisters = {
    .allocatable = RegisterSet(0x0000'FFFF'0000'FFFF) -
                   RegisterSet{kRsp, kUsualThread, kEmitterScratch, kMoveScratch},
    .calleeSaved = {kRbx, kRbp, generalRegister(12), generalRegister(13), generalRegister(14)},
    .scratch = kMoveScratch,
};

/// The widest store that is worth making without a mask.
constexpr uint32_t vectorBytes(Cpu cpu) { return cpu.has(CpuFeature::Avx2) ? 32 : 16; }

/// Whether short fills use AVX-512's masks.
constexpr bool fillsWithMasks(Cpu cpu) {
  return cpu.has(CpuFeature::Avx512) && cpu.has(CpuFeature::Bmi2) &&
         !cpu.has(CpuFeature::FillTable);
}
/// What one of their stores covers, and a cache line.
inline constexpr uint32_t kLineBytes = 64;
/// The caller-saved register that the allocator takes last.
inline constexpr Register kMaskTemporary = generalRegister(11);
/// Never allocated, and needs no `vzeroupper`.
inline constexpr Register kUpperVector = floatRegister(16);

inline constexpr std::array kGeneralArguments = {
    kRdi, kRsi, kRdx, kRcx, generalRegister(8), generalRegister(9)};
inline constexpr std::array kFloatArguments = {floatRegister(0), floatRegister(1), floatRegister(2),
                                               floatRegister(3), floatRegister(4), floatRegister(5),
                                               floatRegister(6), floatRegister(7)};

constexpr ThreadRegister threadRegister(const ThreadLayout& layout) {
  return {generalRegister(layout.x86Register), kUsualThread};
}

inline constexpr CallingConvention kConvention = {
    .generalArguments = kGeneralArguments,
    .floatArguments = kFloatArguments,
    .generalResult = kRax,
    .floatResult = floatRegister(0),
    .callee = generalRegister(11),
    .stackWords = generalRegister(10),
};

/// What the stubs that fill and copy destroy, besides the scratch registers and those of AVX-512.
inline constexpr RegisterSet kDestroyedByFill = {kRax, kRcx, kRdx, kRsi, kRdi};
inline constexpr RegisterSet kDestroyedByCopy =
    kDestroyedByFill | RegisterSet{floatRegister(11), floatRegister(12), floatRegister(13)};

}  // namespace weir::backend::x86_64
