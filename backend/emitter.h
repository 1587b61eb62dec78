#pragma once

#include <vector>

#include "backend/allocation.h"
#include "backend/cpu.h"
#include "backend/object_code.h"

namespace weir::backend {

enum class Label : uint32_t {};

/// The part of emission that all targets share: which jumps are needed, where the moves of an edge
/// go, the frame's layout, trap sites and stack maps.
///
/// Until finish() the offsets in the object code hold labels, as jumps may still change size.
class Emitter {
 public:
  Emitter(const MachineFunction& function, const Allocation& allocation, Cpu cpu);
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

  ObjectCode run();

 protected:
  /// A checked frame of this size, an unchecked leaf under it and a stub all fit in kStackReserve.
  /// The check of a larger frame must allow for its size.
  static constexpr uint32_t kSmallFrame = kStackReserve / 4;

  virtual void bind(Label label) = 0;
  virtual void alignLoop() = 0;
  virtual void emitJump(Label target) = 0;
  /// For a Branch or a TrapIf.
  virtual void emitBranch(const Instruction& instruction, bool negate, Label target) = 0;
  /// For a JumpTable.
  virtual void emitTableJump(const Instruction& instruction, llvm::ArrayRef<Label> targets) = 0;
  virtual void emitMove(const Move& move, bool keepFlags) = 0;
  /// A direct call, with any target.
  virtual void emitUnlinkedCall() = 0;
  /// To the address in CallingConvention::callee.
  virtual void emitIndirectCall() = 0;
  /// Puts the return address at the base of the frame, unless it is there.
  virtual void saveReturnAddress() {}
  /// Any instruction but Jump, Branch, JumpTable and TrapIf.
  virtual void emitInstruction(const Instruction& instruction) = 0;
  /// What instructions have left for after the last block.
  virtual void emitSlowPaths() {}
  /// The final bytes. Afterwards offsetOf() may be asked for any label.
  virtual std::vector<uint8_t> finish() = 0;
  virtual uint32_t offsetOf(Label label) const = 0;

  const MachineFunction& function() const { return function_; }
  const Allocation& allocation() const { return allocation_; }
  Cpu cpu() const { return cpu_; }

  Label newLabel() { return static_cast<Label>(labelCount_++); }
  /// Tells listings where the indirect jump that was just emitted may go.
  void noteTable(llvm::ArrayRef<Label> targets);
  Label trapLabel(TrapKind kind, uint32_t line);
  /// From here on the frame's base is `size` above the stack pointer, and so many words are saved.
  /// The prologue starts by saying how a call leaves the stack.
  void describeFrame(uint32_t size, uint32_t savedCount);
  void resizeFrame(int32_t bytes) { describeFrame(frame_.frameSize + bytes, frame_.savedCount); }
  uint32_t currentFrameSize() const { return frame_.frameSize; }
  /// The return address and the saved registers.
  uint32_t savedWords() const { return 1 + allocation_.usedCalleeSaved.size(); }
  const Callee& calleeOf(const Instruction& instruction) const {
    return function_.callees[instruction.immediate];
  }

  // Each of these emits one call and records its site, with a stack map if it is a safepoint.
  void call(const Instruction& instruction, Symbol symbol);
  void callCallee(const Instruction& instruction);
  void callRuntime(const Instruction& instruction);
  void callExit(const Instruction& instruction);
  void callTrap(Trap trap);
  /// For the instructions that were emitted last.
  void relocate(Relocation::Kind kind, Symbol symbol);
  /// In the prologue. Otherwise each call has a check of its own.
  bool needsStackCheck(uint32_t frameSize) const {
    return function_.makesCalls || frameSize > kSmallFrame;
  }

  /// From the frame's base.
  int32_t slotOffset(ValueId value) const {
    return savedRegisterOffset(allocation_.usedCalleeSaved.size() +
                               static_cast<int32_t>(allocation_.slots[value]));
  }
  /// The bytes from the frame's base down to the last saved register.
  uint32_t savedBytes() const { return kWordSize * savedWords(); }
  /// The bytes of spill slots and outgoing arguments.
  uint32_t localBytes() const {
    return kWordSize * (allocation_.slotCount + function_.outgoingStackArguments);
  }

 private:
  struct Detour {
    Label label;
    uint32_t block;
    uint32_t edge;
  };

  void threadJumps();
  void emitBlock(uint32_t index, uint32_t next);
  void emitContents(uint32_t index, uint32_t next);
  bool isCopyable(const Block& block, uint32_t largest) const;
  bool rotatesLoop(uint32_t header, uint32_t from) const;
  bool isWorthCopying(uint32_t target, uint32_t from) const;
  void emitTerminator(const Instruction& terminator, uint32_t index, uint32_t next);
  void emitTable(const Instruction& terminator, uint32_t index, uint32_t next);
  void emitEdge(uint32_t index, uint32_t edge, uint32_t next);
  void emitOutOfLine();
  uint32_t destinationOf(uint32_t edge) const {
    return destinations_[function_.successors[edge].block];
  }
  bool hasMoves(uint32_t edge) const { return !allocation_.movesOnEdge(edge).empty(); }
  Label here();
  void resolveLabels();

  // In emit_calls.cpp.

  Site& addSite(Site::Kind kind, uint32_t line);
  Site& addCallSite(const Instruction& instruction);
  void emitNullChecked(const Instruction& instruction);
  void emitTraps();
  void finishTables();

  const MachineFunction& function_;
  const Allocation& allocation_;
  Cpu cpu_;
  bool usesFloats_;
  ObjectCode code_;
  PlainVector<uint32_t> destinations_;  // For each block, the first one that does something.
  PlainVector<Detour, 512> detours_;
  PlainVector<std::pair<Label, Trap>, 512> traps_;
  FrameDescription::Row frame_;  // The one in force.
  size_t safepointCount_ = 0;
  bool isCopying_ = false;
  uint32_t labelCount_;  // Block i has label i.
};

}  // namespace weir::backend
