#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend/machine_function.h"
#include "weir/runtime_interface.h"

namespace weir::backend {

// A frame, from its base (the stack pointer before the call) downwards:
//   the return address, the saved registers in ascending order, spill slots, outgoing arguments.
inline constexpr int32_t kWordSize = 8;
inline constexpr int32_t kReturnAddressOffset = -kWordSize;
constexpr int32_t savedRegisterOffset(int32_t position) {
  return kReturnAddressOffset - (kWordSize * (position + 1));
}

/// One place that holds a live reference. A place is a whole word, even for a narrow reference.
struct RootLocation {
  int32_t offset;  // From the frame's base, if `reg` is None.
  Register reg;
  bool isNarrow;
};

/// The live references of a frame while it waits at one return address.
struct StackMap {
  uint32_t returnOffset;
  uint32_t frameSize;  // From the stack pointer at that address up to the frame's base.
  Span roots;
};

/// A fault further up is a wild access, even at an instruction that also checks for null.
inline constexpr uintptr_t kNullPages = 1U << 16;

struct TrapSite {
  uint32_t returnOffset;
  Trap trap;
  /// For an implicit null check, its code lies from here up to `returnOffset`.
  uint32_t faultsFrom = UINT32_MAX;
};

/// What is needed to walk a function's frames and explain its traps. Sorted by offset.
struct CodeTables {
  RegisterSet savedRegisters;
  std::vector<StackMap> stackMaps;
  std::vector<RootLocation> roots;
  std::vector<TrapSite> traps;
};

/// Something that code calls.
struct Symbol {
  enum class Kind : uint8_t {
    Function,           // By FunctionId.
    Runtime,            // The stub of a runtime entry.
    RuntimeWithFloats,  // The same, also preserving the float registers.
    Fill,               // By log2 of the element's size.
    Copy,
    Trap,
  };
  Kind kind;
  uint32_t index = 0;
};

/// A direct call whose target is filled in once the code has an address.
struct Relocation {
  uint32_t returnOffset;
  Symbol symbol;
};

/// The entry of a sorted table for one return address, or null.
template <typename Entry>
const Entry* returningTo(const std::vector<Entry>& entries, uint32_t offset) {
  const auto found = std::ranges::lower_bound(entries, offset, {}, &Entry::returnOffset);
  return found != entries.end() && found->returnOffset == offset ? &*found : nullptr;
}

struct BlockStart {
  uint32_t offset;
  RegionId region;
};

/// The table of an indirect jump, where it is data that lies after the instructions.
struct JumpTableSite {
  uint32_t returnOffset;  // The end of the jump.
  std::vector<uint32_t> targets;
};

/// One function's code, not yet placed in memory.
struct ObjectCode {
  static constexpr uint32_t kAlignment = 64;

  std::vector<uint8_t> bytes;
  uint32_t hotSize = 0;
  uint32_t instructionsSize = 0;  // Constants may follow.
  std::vector<Relocation> relocations;
  std::vector<BlockStart> blocks;
  std::vector<JumpTableSite> jumpTables;
  CodeTables tables;
};

}  // namespace weir::backend
