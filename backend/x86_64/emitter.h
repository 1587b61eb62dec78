#pragma once

#include "backend/x86_64/assembler.h"
#include "backend/x86_64/opcodes.h"
#include "ir/graph/gc_model.h"

namespace weir::backend::x86_64 {

/// Frames, calls, moves and jumps are in emit_control.cpp, fills in emit_fill.cpp, and all else in
/// emit_operations.cpp.
class X86Emitter final : public Emitter {
 public:
  X86Emitter(const GcModel& model, const MachineFunction& function, const Allocation& allocation,
             Cpu cpu);

 private:
  /// A MaskedFill that turned out too long for its masks.
  struct LongFill {
    const Instruction* instruction;
    Label start;
    Label done;
  };

  void bind(Label label) override { as_.bind(label); }
  void alignLoop() override { as_.alignLoop(); }
  void emitJump(Label target) override { as_.jumpIf(kAlways, target); }
  void emitBranch(const Instruction& instruction, bool negate, Label target) override;
  void emitMove(const Move& move, bool keepFlags) override;
  void emitUnlinkedCall() override;
  void emitInstruction(const Instruction& instruction) override;
  void emitSlowPaths() override;
  std::vector<uint8_t> finish() override { return as_.finish(); }
  uint32_t offsetOf(Label label) const override { return as_.offsetOf(label); }

  void jumpIf(uint8_t condition, Label target);
  void emitPrologue();
  void emitEpilogue();
  void emitRuntimeCall();
  void copy(Register to, Register from);
  void load(Register to, const Xbyak::RegExp& address);
  void store(const Xbyak::RegExp& address, Register from);
  void materialize(Register to, uint64_t bits, bool keepFlags);
  void storeConstant(const Xbyak::RegExp& address, const Value& value);
  Xbyak::RegExp inFrame(int64_t offsetFromBase) const;

  void emitOperation();
  void emitBinary();
  void emitIntegerBinary(const Xbyak::Reg& result, const Xbyak::Operand& source);
  void emitWithImmediate();
  void emitFloatBinary(const Xbyak::Xmm& result, const Xbyak::Operand& source);
  void emitShift();
  void emitDivision();
  void emitNegation();
  void emitConversion();
  void emitFloatToInteger(Type from);
  void emitRecoding();
  void emitLoad();
  void emitStore();
  void emitShortFill();
  void emitMaskedFill();
  void emitLongFill(const LongFill& fill);
  void emitPreservingFillCall(Register start, Register value, Register count);
  void emitStubCall(Symbol::Kind kind);
  void emitComparison();
  void emitSet();
  void emitSelect();

  // The instruction being emitted, and its operands.
  Opcode opcode() const { return static_cast<Opcode>(current_->opcode); }
  int bits() const { return 8 << sizeShift(current_->type, 0); }
  Register reg(size_t operand) const { return operands_[operand].reg; }
  Xbyak::Reg general(size_t operand) const { return sized(reg(operand), bits()); }
  Xbyak::Xmm xmm(size_t operand) const { return xmmOf(reg(operand)); }
  Xbyak::Address memory() const;
  /// Calls `emit` with the register, slot or memory that starts at this operand.
  template <typename Emit>
  void withSource(size_t operand, Emit emit) const;

  const GcModel& model_;
  Assembler as_;
  const Instruction* current_ = nullptr;
  llvm::ArrayRef<Operand> operands_;
  std::vector<LongFill> longFills_;
  uint32_t frameSize_;    // From the stack pointer up to the frame's base.
  uint32_t redZone_ = 0;  // Bytes of slots that lie below the stack pointer.
};

}  // namespace weir::backend::x86_64
