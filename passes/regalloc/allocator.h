// One pass over the blocks, hottest first, that tracks what each register holds.
//
// A block starts with the registers that its hottest finished predecessor ended with. So hot code
// is allocated as if cold code did not exist, and cold code adapts, with the moves on its own
// edges. A value is split wherever it is evicted or reloaded. The victim is the value needed
// furthest ahead; loop headers first send away what the loop does not use, and fetch what it does.
// A spilled value is stored where it is evicted or once where it is defined, whichever runs less
// often.
#pragma once

#include "passes/regalloc/parallel_move.h"
#include "passes/regalloc/register_file.h"

namespace weir::regalloc {

class Allocator {
 public:
  Allocator(MachineFunction& function, const RegisterFacts& registers, Liveness& liveness,
            Allocation& result);
  void run();

 private:
  struct Loop {
    uint32_t header;
    Span instructions;
    Pressure pressure;
    float callFrequency = 0;
    bool isInnermost = true;
  };
  struct BlockStates {
    RegisterFile::Snapshot entry;  // Saved only if its edges may need moves.
    RegisterFile::Snapshot exit;
    uint32_t copiedFrom = kNever;  // A predecessor whose registers it took unchanged.
  };
  struct ValueState {
    uint32_t previousUse = 0;
    bool arrivesAtHome = false;  // For a phi: its slot already has its value on the hottest edge.
    Register chosen = Register::None;   // For a phi: its register, or the one an argument proposed.
    Register onEntry = Register::None;  // For a phi: its register as its block starts.
  };

  // allocate_registers.cpp: instructions, and the choice of registers.
  void allocateInstruction(uint32_t at);
  RegisterSet meetConstraints(const Instruction& instruction);
  RegisterSet clearFixedRegisters(const Instruction& instruction);
  void relocate(Register from, RegisterSet blocked);
  RegisterSet loadUses(const Instruction& instruction, RegisterSet locked);
  void moveFixedUses(const Instruction& instruction);
  void defineResults(const Instruction& instruction, RegisterSet excluded, Register preferred);
  void recordRoots();
  RegisterSet freeRegisters(RegisterClass kind) const;
  Register chooseFree(ValueId value, RegisterSet candidates, Register preferred = Register::None);
  Register take(ValueId value, RegisterSet excluded, Register preferred = Register::None);
  Register hintFor(ValueId value) const;
  Register farthest(RegisterSet candidates) const;
  uint64_t distanceToUse(ValueId value) const;
  bool isUsedInLoop(ValueId value) const;
  bool crossesCalls(ValueId value) const;
  void evict(Register reg);

  // enter_block.cpp: the registers on entry to a block.
  void findLoops();
  void enterBlock(uint32_t index);
  void markLiveIns(uint32_t index) {
    liveIn_.replace(liveness_.liveInto(std::exchange(marked_, index)), liveness_.liveInto(index));
  }
  bool isLiveIn(ValueId value) const { return liveIn_.contains(liveness_.values[value].bit); }
  void releaseDeadValues();
  void reconcileHomes(backend::Predecessor primary);
  int makeRoomForLoop(RegisterClass kind);
  void placePhis();
  void fetchLoopValues(Pressure spare);

  // resolve_edges.cpp
  void resolveEdges();
  void resolveEdge(backend::Predecessor edge, uint32_t target, RegisterSet phiRegisters);

  bool needsEdgeMoves(const Block& block) const {
    return anyOf(block.predecessors.size() > 1, block.phis.size() != 0);
  }
  const Block& block() const { return function_.blocks[blockIndex_]; }

  MachineFunction& function_;
  const RegisterFacts& registers_;
  Liveness& liveness_;
  SharedSlots slots_;
  Allocation& result_;
  RegisterFile file_;
  ParallelMove parallel_;
  IdVector<ValueId, ValueState> values_;
  ValueSet liveIn_;  // Into the block that was marked last.
  uint32_t marked_ = 0;
  PlainVector<BlockStates> states_;
  PlainVector<Loop, 256> loops_;  // In the order of their headers.
  size_t loopsEntered_ = 0;
  llvm::SmallVector<const Loop*, 8> openLoops_;
  /// Where values were before the instruction's fixed registers were cleared.
  llvm::SmallVector<std::pair<ValueId, Register>, 8> displaced_;
  RegisterSet usable_;  // Without the callee-saved registers that cold code must not add.
  uint32_t blockIndex_ = 0;
  uint32_t position_ = 0;
};

}  // namespace weir::regalloc
