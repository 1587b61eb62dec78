#pragma once

#include <cstdint>
#include <vector>

#include "backend/code_tables.h"

namespace weir::backend {

struct BlockStart {
  uint32_t offset;
  RegionId region;  // None for what follows the last block.
};

struct LineStart {
  uint32_t offset;
  uint32_t line;
};

/// The table of an indirect jump, where it is data that lies after the instructions.
struct JumpTableSite {
  uint32_t returnOffset;  // The end of the jump.
  std::vector<uint32_t> targets;
};

/// One function's code, not yet placed in memory. It is position-independent.
struct ObjectCode {
  static constexpr uint32_t kAlignment = 64;

  std::vector<uint8_t> bytes;
  uint32_t hotSize = 0;
  uint32_t instructionsSize = 0;        // Constants may follow.
  std::vector<Relocation> relocations;  // Sorted.
  std::vector<BlockStart> blocks;
  std::vector<LineStart> lines;  // Only if the machine function asks for them.
  std::vector<JumpTableSite> jumpTables;
  CodeTables tables;
};

}  // namespace weir::backend
