#pragma once

#include "backend/x86_64/assembler.h"
#include "backend/x86_64/opcodes.h"
#include "ir/graph/gc_model.h"

namespace weir::backend::x86_64 {

/// Frames, calls, moves and jumps are in emit_control.cpp, accesses in emit_memory.cpp, fills in
/// emit_fill.cpp, shifts and bit counts in emit_bits.cpp, floats in emit_floats.cpp, and all else
/// in emit_operations.cpp.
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
  void emitTableJump(const Instruction& instruction, llvm::ArrayRef<Label> targets) override;
  void emitMove(const Move& move, bool keepFlags) override;
  void emitUnlinkedCall() override;
  void emitIndirectCall() override;
  void emitInstruction(const Instruction& instruction) override;
  void emitSlowPaths() override;
  std::vector<uint8_t> finish() override { return as_.finish(); }
  uint32_t offsetOf(Label label) const override { return as_.offsetOf(label); }

  void jumpIf(uint8_t condition, Label target);
  void emitPrologue();
  void emitEpilogue();
  void emitStackCheck();
  void emitCall();
  void emitRuntimeCall();
  // These keep the frame's description current.
  void growFrame(int64_t bytes);
  void pushWord(Register from);
  void popWord(Register to);
  void copy(Register to, Register from);
  void load(Register to, const Xbyak::RegExp& address);
  void store(const Xbyak::RegExp& address, Register from);
  void materialize(Register to, uint64_t bits, bool keepFlags);
  void storeConstant(const Xbyak::RegExp& address, const Value& value);
  Xbyak::RegExp inFrame(int64_t offsetFromBase) const;

  void emitOperation();
  void emitBinary();
  void emitWithImmediate();
  void emitFloatBinary(const Xbyak::Xmm& result, const Xbyak::Operand& source);
  void emitFloatExtreme(const Xbyak::Xmm& result, const Xbyak::Operand& source);
  void compareFloats(const Xbyak::Xmm& left, const Xbyak::Operand& right);
  void emitSignChange();
  void emitRounding();
  void emitRoundingThroughInteger();
  void emitSquareRoot();
  void emitShift();
  void emitZeroCount();
  void emitPopcount();
  void emitDivision();
  void emitConversion();
  void emitFloatToInteger(Type from);
  void emitRecoding();
  void emitLoad();
  void emitStore();
  void emitUpdate();
  void emitUpdateInLoop();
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
  void withSource(size_t operand, Emit emit) const {
    if (current_->hasAddress()) return emit(memory());
    if (reg(operand) == Register::None) {
      return emit(Xbyak::Address(bits(), false, inFrame(slotOffset(operands_[operand].value))));
    }
    return isFloat(current_->type) ? emit(xmm(operand)) : emit(general(operand));
  }
  /// The two-address form of Add, Sub, And, Or or Xor. `source` is an operand or an immediate.
  template <typename Source>
  void combine(Op op, const Xbyak::Operand& to, const Source& source) {
    switch (op) {
      case Op::Add: return as_.add(to, source);
      case Op::Sub: return as_.sub(to, source);
      case Op::And: return as_.and_(to, source);
      case Op::Or: return as_.or_(to, source);
      default: return as_.xor_(to, source);
    }
  }

  const GcModel& model_;
  Assembler as_;
  const Instruction* current_ = nullptr;
  llvm::ArrayRef<Operand> operands_;
  std::vector<LongFill> longFills_;
  uint32_t frameSize_;    // From the stack pointer up to the frame's base.
  uint32_t redZone_ = 0;  // Bytes of slots that lie below the stack pointer.
};

}  // namespace weir::backend::x86_64
