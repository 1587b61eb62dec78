#include <cstddef>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/emitter.h"
#include "backend/aarch64/hooks.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {
namespace {

constexpr uint32_t kLoopAlignment = 16;
constexpr int64_t kPairSize = int64_t{2} * kWordSize;

uint32_t alignedForStack(uint32_t bytes) {
  return static_cast<uint32_t>(llvm::alignTo(bytes, kStackAlignment));
}

}  // namespace

ArmEmitter::ArmEmitter(const GcModel& model, const MachineFunction& function,
                       const Allocation& allocation, Cpu cpu, std::vector<Reach>& reaches)
    : Emitter(function, allocation, cpu), model_(model), as_(reaches) {
  if (function.makesCalls || !allocation.usedCalleeSaved.empty() || localBytes() != 0) {
    frameSize_ = alignedForStack(savedBytes() + localBytes());
  }
}

void ArmEmitter::start(const Instruction& instruction) {
  current_ = &instruction;
  operands_ = function().operandsOf(instruction);
  as_.makeRoom();
}

void ArmEmitter::emitInstruction(const Instruction& instruction) {
  start(instruction);
  if (instruction.opcode >= kFirstTargetOpcode) return emitOperation();
  const int64_t immediate = instruction.immediate;
  switch (static_cast<CommonOpcode>(instruction.opcode)) {
    case CommonOpcode::Entry: return emitPrologue();
    case CommonOpcode::Return: return emitEpilogue();
    case CommonOpcode::LoadArgument:
      return as_.transferWord(Transfer::Load, reg(0), frameSize_ + (immediate * kWordSize));
    case CommonOpcode::StoreArgument:
      return as_.transferWord(Transfer::Store, reg(0), immediate * kWordSize);
    case CommonOpcode::Call: return emitCall();
    case CommonOpcode::Address:
      as_.loadUnlinkedAddress(reg(0));
      return relocate(Relocation::Kind::Address, *calleeOf(instruction).symbol);
    case CommonOpcode::LoadConstant: return emitLoad();
    case CommonOpcode::Exit: return callExit(instruction);
    case CommonOpcode::Trap: return callTrap({static_cast<TrapKind>(immediate), instruction.line});
    case CommonOpcode::CallRuntime: return emitRuntimeCall();
    case CommonOpcode::CallFill: return emitStubCall(Symbol::Kind::Fill);
    case CommonOpcode::CallCopy: return emitStubCall(Symbol::Kind::Copy);
    default:  // Copy. A 32-bit one clears the upper half, so it is needed even in place.
      if (bits() == 32) return as_.mov(general(0), general(1));
      return as_.copy(reg(0), reg(1));
  }
}

void ArmEmitter::emitStackCheck() {
  const a64::Register limit = wide(kScratch);
  const int64_t offset = model_.thread.anchor + int64_t{offsetof(FrameAnchor, stackLimit)};
  as_.ldr(limit, as_.at(wide(threadRegister(model_.thread).chosen), offset, 3, kScratch));
  if (frameSize_ > kSmallFrame) as_.addConstant(limit, limit, frameSize_, kMoveScratch);
  as_.cmp(a64::sp, limit);
  as_.jumpIf(a64::lo, trapLabel(TrapKind::StackOverflow, function().line));
}

// The lowest pair also moves the stack pointer. A word of padding is the first slot, if any.
void ArmEmitter::transferSavedRegisters(Transfer transfer) {
  llvm::SmallVector<Register, 20> words = {kLink};
  for (const Register saved : allocation().usedCalleeSaved) words.push_back(saved);
  if (words.size() % 2 != 0) {
    words.push_back(classOf(words.back()) == RegisterClass::Float ? kFloatScratch : kZero);
  }
  std::ranges::reverse(words);
  const bool isPair = classOf(words[0]) == classOf(words[1]);
  const a64::CPURegister first = sizedAny(words[0], 64);
  const a64::CPURegister second = sizedAny(words[1], 64);
  const auto size = static_cast<int64_t>(words.size()) * kWordSize;

  if (transfer == Transfer::Store) {
    const a64::MemOperand pushed(a64::sp, -size, a64::PreIndex);
    isPair ? as_.stp(first, second, pushed) : as_.str(first, pushed);
    describeFrame(static_cast<uint32_t>(size), 0);
  }
  for (size_t i = isPair ? 2 : 1; i < words.size(); ++i) {
    as_.transferWord(transfer, words[i], static_cast<int64_t>(i) * kWordSize);
  }
  describeFrame(static_cast<uint32_t>(size), savedWords());
  if (transfer == Transfer::Load) {
    const a64::MemOperand popped(a64::sp, size, a64::PostIndex);
    isPair ? as_.ldp(first, second, popped) : as_.ldr(first, popped);
    describeFrame(0, 0);
  }
}

void ArmEmitter::emitPrologue() {
  describeFrame(0, 0);
  if (frameSize_ == 0) return;
  if (needsStackCheck(frameSize_)) emitStackCheck();
  transferSavedRegisters(Transfer::Store);
  if (const int64_t rest = frameSize_ - alignedForStack(savedBytes()); rest != 0) {
    as_.addConstant(a64::sp, a64::sp, -rest, kScratch);
    describeFrame(frameSize_, savedWords());
  }
}

void ArmEmitter::emitEpilogue() {
  if (frameSize_ != 0) {
    if (const int64_t rest = frameSize_ - alignedForStack(savedBytes()); rest != 0) {
      as_.addConstant(a64::sp, a64::sp, rest, kScratch);
      resizeFrame(static_cast<int32_t>(-rest));
    }
    transferSavedRegisters(Transfer::Load);
  }
  as_.ret();
  if (frameSize_ != 0) describeFrame(frameSize_, savedWords());
}

// A leaf makes its frame around each call of a stub, so a slow path costs the hot code nothing.
void ArmEmitter::saveReturnAddress() {
  if (currentFrameSize() != 0) return;
  as_.stp(a64::xzr, wide(kLink), a64::MemOperand(a64::sp, -kPairSize, a64::PreIndex));
  describeFrame(kPairSize, 1);
}

void ArmEmitter::restoreReturnAddress() {
  if (frameSize_ != 0) return;
  as_.ldp(a64::xzr, wide(kLink), a64::MemOperand(a64::sp, kPairSize, a64::PostIndex));
  describeFrame(0, 0);
}

void ArmEmitter::emitCall() {
  const Callee& callee = calleeOf(*current_);
  if (callee.symbol == Symbol::of(Stub::CallHost)) {
    as_.materialize(kConvention.stackWords, callee.stackWords);
  }
  // What the prologue left out, if only cold code calls.
  if (!needsStackCheck(frameSize_)) emitStackCheck();
  saveReturnAddress();
  callCallee(*current_);
  restoreReturnAddress();
  if (current_->type == Type::U8) as_.uxtb(a64::w0, a64::w0);
  if (current_->type == Type::I32) as_.mov(a64::w0, a64::w0);
}

void ArmEmitter::emitStubCall(Symbol::Kind kind) {
  saveReturnAddress();
  call(*current_, {kind, static_cast<uint32_t>(current_->immediate)});
  restoreReturnAddress();
}

// See stubs.cpp for the other side.
void ArmEmitter::emitRuntimeCall() {
  const bool hasResult = !operands_.empty() && operands_.back().role == Role::Def;
  for (size_t i = 0; i < operands_.size() - (hasResult ? 1 : 0); ++i) {
    as_.copy(kRuntimeArguments[i], reg(i));
  }
  saveReturnAddress();
  callRuntime(*current_);
  restoreReturnAddress();
  if (hasResult) as_.copy(operands_.back().reg, kRuntimeArguments[0]);
}

void ArmEmitter::emitUnlinkedCall() { as_.bl(int64_t{0}); }

void ArmEmitter::emitIndirectCall() { as_.blr(wide(kConvention.callee)); }

void ArmEmitter::alignLoop() { as_.align(kLoopAlignment); }

void ArmEmitter::emitBranch(const Instruction& instruction, bool negate, Label target) {
  start(instruction);
  const unsigned code = instruction.condition ^ (negate ? 1U : 0U);
  if (code < kIsZero) return as_.jumpIf(static_cast<a64::Condition>(code), target);
  if (code < kBitIsClear) return as_.jumpIfZero(general(0), code == kIsZero, target);
  as_.jumpIfBit(general(0), instruction.indexShift, code == kBitIsSet, target);
}

// The table is a row of jumps, which reach further than an address of data would.
void ArmEmitter::emitTableJump(const Instruction& instruction, llvm::ArrayRef<Label> targets) {
  constexpr int64_t kInstructionsBeforeTable = 3;
  start(instruction);
  const a64::Register entry = wide(kScratch);
  as_.adr(entry, kInstructionsBeforeTable * kInstructionSize);
  as_.add(entry, entry, a64::Operand(general(0), a64::UXTW, a64::kInstructionSizeLog2));
  as_.br(entry);
  for (const Label target : targets) {
    as_.makeRoom();
    as_.jump(target);
  }
}

void ArmEmitter::transferSlot(Transfer transfer, Register reg, ValueId value) {
  as_.transferWord(transfer, reg, int64_t{frameSize_} + slotOffset(value));
}

// A distant slot takes kScratch for its offset, so what goes into a slot passes through
// kFloatScratch.
void ArmEmitter::emitMove(const Move& move, bool /*keepFlags*/) {
  as_.makeRoom();
  const Value& source = function().values[move.from.home];
  Register from = move.from.reg;
  if (source.source == Value::Source::ThreadRegister) from = threadRegister(model_.thread).chosen;
  if (source.source == Value::Source::Constant && source.bits == 0 && !move.to.isRegister()) {
    from = kZero;
  }
  if (from == Register::None) {
    from = move.to.isRegister() ? move.to.reg : kFloatScratch;
    source.isConstant() ? as_.materialize(from, source.bits)
                        : transferSlot(Transfer::Load, from, move.from.home);
  }
  move.to.isRegister() ? as_.copy(move.to.reg, from)
                       : transferSlot(Transfer::Store, from, move.to.home);
}

ObjectCode emit(const GcModel& model, const MachineFunction& function, const Allocation& allocation,
                Cpu cpu) {
  std::vector<Reach> reaches;
  for (;;) {
    ArmEmitter emitter(model, function, allocation, cpu, reaches);
    ObjectCode code = emitter.run();
    if (emitter.everyJumpReaches()) return code;
  }
}

}  // namespace weir::backend::aarch64
