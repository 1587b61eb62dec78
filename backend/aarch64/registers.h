#pragma once

#include <array>

#include "backend/calling_convention.h"
#include "backend/thread_register.h"
#include "weir/model_description.h"

namespace weir::backend::aarch64 {

/// For the emitter, within one instruction or move.
inline constexpr Register kScratch = generalRegister(16);
inline constexpr Register kFloatScratch = floatRegister(31);
/// Breaks cycles of moves. Within an instruction, it is the emitter's too.
inline constexpr Register kMoveScratch = generalRegister(17);
inline constexpr Register kUsualThread = generalRegister(28);
inline constexpr Register kLink = generalRegister(30);
/// Some operands read this number as the stack pointer, so it is only stored, compared or selected.
inline constexpr Register kZero = generalRegister(31);

constexpr RegisterSet registersFrom(Register first, Register last) {
  return RegisterSet((uint64_t{2} << indexOf(last)) - (uint64_t{1} << indexOf(first)));
}

// x18 is the platform's, and x29 keeps pointing to the host's chain of frames.
inline constexpr RegisterFacts kRegisters = {
    .allocatable = registersFrom(generalRegister(0), generalRegister(15)) |
                   registersFrom(generalRegister(19), generalRegister(27)) |
                   registersFrom(floatRegister(0), floatRegister(30)),
    .calleeSaved = registersFrom(generalRegister(19), generalRegister(27)) |
                   registersFrom(floatRegister(8), floatRegister(15)),
    .scratch = kMoveScratch,
};

constexpr std::array<Register, 8> eightFrom(Register first) {
  std::array<Register, 8> registers{};
  for (unsigned i = 0; i < registers.size(); ++i) {
    registers[i] = static_cast<Register>(indexOf(first) + i);
  }
  return registers;
}
inline constexpr std::array kGeneralArguments = eightFrom(generalRegister(0));
inline constexpr std::array kFloatArguments = eightFrom(floatRegister(0));

constexpr ThreadRegister threadRegister(const ThreadLayout& layout) {
  return {generalRegister(layout.aarch64Register), kUsualThread};
}

inline constexpr CallingConvention kConvention = {
    .generalArguments = kGeneralArguments,
    .floatArguments = kFloatArguments,
    .generalResult = generalRegister(0),
    .floatResult = floatRegister(0),
    .callee = generalRegister(9),
    .stackWords = generalRegister(10),
};

/// Where the stub of a runtime entry finds its arguments; the result replaces the first. None of
/// them is allocated, so a slow path asks nothing of the allocator.
inline constexpr std::array kRuntimeArguments = {kScratch, kMoveScratch, kFloatScratch};

/// What the stubs that fill and copy destroy, besides the scratch registers.
inline constexpr RegisterSet kDestroyedByFill =
    registersFrom(generalRegister(0), generalRegister(3));
inline constexpr RegisterSet kDestroyedByCopy =
    kDestroyedByFill | registersFrom(floatRegister(27), floatRegister(30));

}  // namespace weir::backend::aarch64
