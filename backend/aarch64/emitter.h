#pragma once

#include "backend/aarch64/assembler.h"
#include "backend/aarch64/opcodes.h"
#include "ir/graph/gc_model.h"

namespace weir::backend::aarch64 {

/// Frames, calls, moves and jumps are in emit_control.cpp, accesses in emit_memory.cpp, fills in
/// emit_fill.cpp, and all else in emit_operations.cpp.
class ArmEmitter final : public Emitter {
 public:
  ArmEmitter(const GcModel& model, const MachineFunction& function, const Allocation& allocation,
             Cpu cpu, std::vector<Reach>& reaches);

  bool everyJumpReaches() const { return as_.everyJumpReaches(); }

 private:
  void bind(Label label) override { as_.bind(label); }
  void alignLoop() override;
  void emitJump(Label target) override { as_.jump(target); }
  void emitBranch(const Instruction& instruction, bool negate, Label target) override;
  void emitTableJump(const Instruction& instruction, llvm::ArrayRef<Label> targets) override;
  void emitMove(const Move& move, bool keepFlags) override;
  void emitUnlinkedCall() override;
  void emitIndirectCall() override;
  void saveReturnAddress() override;
  void emitInstruction(const Instruction& instruction) override;
  std::vector<uint8_t> finish() override { return as_.finish(); }
  uint32_t offsetOf(Label label) const override { return as_.offsetOf(label); }

  void start(const Instruction& instruction);
  void emitPrologue();
  void emitEpilogue();
  void emitStackCheck();
  void transferSavedRegisters(Transfer transfer);
  void restoreReturnAddress();
  void emitCall();
  void emitRuntimeCall();
  void transferSlot(Transfer transfer, Register reg, ValueId value);

  void emitOperation();
  void emitIntegerOperation();
  void emitFloatOperation();
  void emitShift();
  void emitCheckedProduct();
  void emitPopcount();
  void emitConversion();
  void emitRecoding();
  void emitComparison();
  a64::Operand flexible(size_t operand) const;

  void emitLoad();
  void emitStore(const a64::MemOperand& to);
  void emitShortFill();
  void emitAddress();
  void emitStubCall(Symbol::Kind kind);
  void emitExchange();
  void emitUpdate();
  void emitCompareExchange();
  /// The memory operand without its displacement, in `spare` if it has an index.
  a64::Register indexedBase(Register spare);
  /// May use both general scratch registers.
  a64::MemOperand memory();
  a64::MemOperand pairMemory();
  /// The whole address in a register, which is not kScratch.
  a64::Register address();

  // The instruction being emitted, and its operands.
  Opcode opcode() const { return static_cast<Opcode>(current_->opcode); }
  unsigned shiftOfSize() const { return sizeShift(current_->type, 0); }
  int bits() const { return shiftOfSize() == 3 ? 64 : 32; }
  a64::Condition condition() const { return static_cast<a64::Condition>(current_->condition); }
  Register reg(size_t operand) const { return operands_[operand].reg; }
  a64::Register general(size_t operand) const { return sized(reg(operand), bits()); }
  a64::VRegister floating(size_t operand) const { return sizedFloat(reg(operand), bits()); }
  a64::CPURegister either(size_t operand) const { return sizedAny(reg(operand), bits()); }

  const GcModel& model_;
  Assembler as_;
  const Instruction* current_ = nullptr;
  llvm::ArrayRef<Operand> operands_;
  uint32_t frameSize_ = 0;  // From the stack pointer up to the frame's base. A leaf may have none.
};

}  // namespace weir::backend::aarch64
