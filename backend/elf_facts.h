#pragma once

#include <cstdint>
#include <span>

#include "backend/registers.h"

namespace weir::backend {

/// What object files, debuggers and profilers must be told of a target.
struct ElfFacts {
  /// One ELF relocation of those that stand for a Relocation.
  struct Fixup {
    uint32_t type;
    uint32_t beforeEnd;
    int32_t addend;
  };

  uint16_t machine;
  std::span<const Fixup> call;
  std::span<const Fixup> address;
  uint32_t absolute64;
  uint32_t relative32;
  uint32_t illegalInstruction;

  uint32_t (*dwarfNumber)(Register reg);
  uint8_t dwarfStackPointer;
  uint8_t dwarfReturnAddress;
  bool callPushesReturnAddress;
};

}  // namespace weir::backend
