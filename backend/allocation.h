#pragma once

#include <cstdint>

#include "backend/machine_function.h"

namespace weir::backend {

/// A register, or else the home of a value: its spill slot, or for a constant the means to make it.
struct Location {
  Register reg = Register::None;
  ValueId home = ValueId::None;

  static Location in(Register reg) { return {reg, ValueId::None}; }
  static Location homeOf(ValueId value) { return {Register::None, value}; }
  bool isRegister() const { return reg != Register::None; }
  bool operator==(const Location&) const = default;
};

struct Move {
  Location from;
  Location to;
};

/// A reference that is live at a safepoint, in a register, in its slot, or in both.
struct Root {
  ValueId value;
  Register reg;
  bool isInSlot;
};

struct SafepointRoots {
  uint32_t instruction;
  Span roots;
};

/// What the allocator adds to a machine function, besides the registers in its operands.
struct Allocation {
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  PlainVector<Move> moves;
  PlainVector<uint32_t> firstMove;  // By instruction, and one more.
  PlainVector<Span> edgeMoves;      // By edge.
  PlainVector<Root> roots;
  PlainVector<SafepointRoots> safepoints;  // In the order of their instructions.
  IdVector<ValueId, uint32_t> slots;       // Empty if nothing is spilled.
  uint32_t slotCount = 0;
  RegisterSet usedCalleeSaved;

  llvm::ArrayRef<Move> movesBefore(uint32_t instruction) const {
    return Span{firstMove[instruction], firstMove[instruction + 1]}.of(moves);
  }
  llvm::ArrayRef<Move> movesOnEdge(uint32_t edge) const { return edgeMoves[edge].of(moves); }
};

}  // namespace weir::backend
