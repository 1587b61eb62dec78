#include <cstddef>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/emitter.h"
#include "backend/x86_64/hooks.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

using Xbyak::util::qword;
using Xbyak::util::rax;
using Xbyak::util::rsp;

constexpr uint32_t kRedZoneSize = 128;
constexpr uint32_t kStackAlignment = 16;
constexpr size_t kExpectedInstructionSize = 6;

}  // namespace

X86Emitter::X86Emitter(const GcModel& model, const MachineFunction& function,
                       const Allocation& allocation, Cpu cpu)
    : Emitter(function, allocation, cpu),
      model_(model),
      as_((function.instructions.size() + allocation.moves.size() + 8) * kExpectedInstructionSize),
      frameSize_(savedBytes() + localBytes()) {
  if (function.makesCalls) {
    frameSize_ = static_cast<uint32_t>(llvm::alignTo(frameSize_, kStackAlignment));
  } else if (localBytes() <= kRedZoneSize) {
    // A leaf keeps its slots in the red zone, so spills in cold code cost the hot code nothing.
    redZone_ = localBytes();
    frameSize_ = savedBytes();
  }
}

Xbyak::RegExp X86Emitter::inFrame(int64_t offsetFromBase) const {
  return rsp + static_cast<size_t>(frameSize_ + offsetFromBase);
}

void X86Emitter::emitInstruction(const Instruction& instruction) {
  current_ = &instruction;
  operands_ = function().operandsOf(instruction);
  if (instruction.opcode >= kFirstTargetOpcode) return emitOperation();
  switch (static_cast<CommonOpcode>(instruction.opcode)) {
    case CommonOpcode::Entry: return emitPrologue();
    case CommonOpcode::Return: return emitEpilogue();
    case CommonOpcode::LoadArgument:
      return load(reg(0), inFrame(instruction.immediate * kWordSize));
    case CommonOpcode::StoreArgument:
      return store(rsp + (instruction.immediate * kWordSize), reg(0));
    case CommonOpcode::Call: return emitCall();
    case CommonOpcode::Address:
      as_.mov(wide(reg(0)), qword[Xbyak::util::rip]);
      return relocate(Relocation::Kind::Address, *calleeOf(instruction).symbol);
    case CommonOpcode::LoadConstant: return emitLoad();
    case CommonOpcode::Exit:
      growFrame(redZone_);
      callExit(instruction);
      return describeFrame(frameSize_, savedWords());
    case CommonOpcode::Trap:
      return callTrap({static_cast<TrapKind>(instruction.immediate), instruction.line});
    case CommonOpcode::CallRuntime: return emitRuntimeCall();
    case CommonOpcode::CallFill: return emitStubCall(Symbol::Kind::Fill);
    case CommonOpcode::CallCopy: return emitStubCall(Symbol::Kind::Copy);
    default:  // Copy. A 32-bit one clears the upper half, so it is needed even in place.
      if (bits() == 32) return as_.mov(general(0), general(1));
      return copy(reg(0), reg(1));
  }
}

void X86Emitter::growFrame(int64_t bytes) {
  if (bytes == 0) return;
  bytes > 0 ? as_.sub(rsp, static_cast<uint32_t>(bytes))
            : as_.add(rsp, static_cast<uint32_t>(-bytes));
  resizeFrame(static_cast<int32_t>(bytes));
}

void X86Emitter::pushWord(Register from) {
  as_.push(wide(from));
  resizeFrame(kWordSize);
}

void X86Emitter::popWord(Register to) {
  as_.pop(wide(to));
  resizeFrame(-kWordSize);
}

void X86Emitter::emitStackCheck() {
  const Xbyak::Address limit = qword[wide(threadRegister(model_.thread).chosen) +
                                     model_.thread.anchor + offsetof(FrameAnchor, stackLimit)];
  if (frameSize_ > kSmallFrame) as_.lea(rax, qword[rsp - frameSize_]);
  as_.cmp(frameSize_ > kSmallFrame ? rax : rsp, limit);
  as_.jumpIf(kBelow, trapLabel(TrapKind::StackOverflow, function().line));
}

void X86Emitter::emitPrologue() {
  uint32_t words = 1;
  describeFrame(kWordSize, words);
  if (needsStackCheck(frameSize_)) emitStackCheck();
  for (const Register saved : allocation().usedCalleeSaved) {
    as_.push(wide(saved));
    ++words;
    describeFrame(kWordSize * words, words);
  }
  growFrame(frameSize_ - savedBytes());
}

// What has been popped still lies in the red zone, so it counts as saved.
void X86Emitter::emitEpilogue() {
  growFrame(int64_t{savedBytes()} - frameSize_);
  llvm::SmallVector<Register, 8> saved;
  for (const Register each : allocation().usedCalleeSaved) saved.push_back(each);
  for (const Register each : llvm::reverse(saved)) popWord(each);
  as_.ret();
  describeFrame(frameSize_, savedWords());
}

void X86Emitter::emitCall() {
  const Callee& callee = calleeOf(*current_);
  if (callee.symbol == Symbol::of(Stub::CallHost)) {
    materialize(kConvention.stackWords, callee.stackWords, false);
  }
  // What the prologue left out, if only cold code calls.
  if (!needsStackCheck(frameSize_)) emitStackCheck();
  const auto rest =
      static_cast<int64_t>(llvm::alignTo(frameSize_ + redZone_, kStackAlignment) - frameSize_);
  growFrame(rest);
  if (callee.symbol && callee.symbol->kind == Symbol::Kind::Declared) as_.alignCall();
  callCallee(*current_);
  growFrame(-rest);
  if (current_->type == Type::U8) as_.movzx(Xbyak::util::eax, Xbyak::util::al);
  if (current_->type == Type::I32) as_.mov(Xbyak::util::eax, Xbyak::util::eax);
}

// Arguments and the result travel on the stack and the stub keeps every register, so a slow path
// asks nothing of the allocator. See stubs.cpp for the other side.
void X86Emitter::emitRuntimeCall() {
  const bool hasResult = !operands_.empty() && operands_.back().role == Role::Def;
  const llvm::ArrayRef<Operand> arguments = operands_.drop_back(hasResult ? 1 : 0);
  growFrame(redZone_ + (hasResult && arguments.empty() ? kWordSize : 0));
  for (const Operand& argument : arguments) pushWord(argument.reg);
  callRuntime(*current_);
  describeFrame(frameSize_ + redZone_ + (hasResult ? kWordSize : 0), savedWords());
  if (hasResult) popWord(operands_.back().reg);
  growFrame(-int64_t{redZone_});
}

void X86Emitter::emitStubCall(Symbol::Kind kind) {
  growFrame(redZone_);
  call(*current_, {kind, static_cast<uint32_t>(current_->immediate)});
  growFrame(-int64_t{redZone_});
}

void X86Emitter::emitIndirectCall() { as_.call(wide(kConvention.callee)); }

void X86Emitter::emitUnlinkedCall() { as_.callUnlinked(); }

void X86Emitter::emitBranch(const Instruction& instruction, bool negate, Label target) {
  jumpIf(instruction.condition ^ (negate ? 1U : 0U), target);
}

void X86Emitter::emitTableJump(const Instruction& instruction, llvm::ArrayRef<Label> targets) {
  operands_ = function().operandsOf(instruction);
  const Xbyak::Reg64 table = wide(reg(1));
  const Xbyak::Reg64 target = wide(reg(2));
  as_.loadTableAddress(table, targets);
  as_.movsxd(target, Xbyak::util::dword[table + wide(reg(0)) * Assembler::kTableEntrySize]);
  as_.add(target, table);
  as_.jmp(target);
  noteTable(targets);
}

void X86Emitter::jumpIf(uint8_t condition, Label target) {
  if (condition == kFloatEqual) {
    const Label unordered = newLabel();
    as_.jumpIf(kParity, unordered);
    as_.jumpIf(kEqual, target);
    bind(unordered);
  } else if (condition == kFloatNotEqual) {
    as_.jumpIf(kParity, target);
    as_.jumpIf(kNotEqual, target);
  } else {
    as_.jumpIf(condition, target);
  }
}

void X86Emitter::emitMove(const Move& move, bool keepFlags) {
  const Value& source = function().values[move.from.home];
  if (move.to.isRegister()) {
    if (move.from.isRegister()) return copy(move.to.reg, move.from.reg);
    if (source.source == Value::Source::ThreadRegister)
      return copy(move.to.reg, threadRegister(model_.thread).chosen);
    if (source.isConstant()) return materialize(move.to.reg, source.bits, keepFlags);
    return load(move.to.reg, inFrame(slotOffset(move.from.home)));
  }
  const Xbyak::RegExp slot = inFrame(slotOffset(move.to.home));
  if (move.from.isRegister()) return store(slot, move.from.reg);
  if (source.isConstant()) return storeConstant(slot, source);
  load(kEmitterScratch, inFrame(slotOffset(move.from.home)));
  store(slot, kEmitterScratch);
}

void X86Emitter::copy(Register to, Register from) {
  if (to == from) return;
  const bool fromFloat = classOf(from) == RegisterClass::Float;
  if (classOf(to) == RegisterClass::Float) {
    return fromFloat ? as_.movaps(xmmOf(to), xmmOf(from)) : as_.movq(xmmOf(to), wide(from));
  }
  return fromFloat ? as_.movq(wide(to), xmmOf(from)) : as_.mov(wide(to), wide(from));
}

void X86Emitter::load(Register to, const Xbyak::RegExp& address) {
  if (classOf(to) == RegisterClass::Float) return as_.movsd(xmmOf(to), qword[address]);
  as_.mov(wide(to), qword[address]);
}

void X86Emitter::store(const Xbyak::RegExp& address, Register from) {
  if (classOf(from) == RegisterClass::Float) return as_.movsd(qword[address], xmmOf(from));
  as_.mov(qword[address], wide(from));
}

void X86Emitter::materialize(Register to, uint64_t bits, bool keepFlags) {
  if (classOf(to) == RegisterClass::General) {
    if (bits == 0 && !keepFlags) return as_.xor_(sized(to, 32), sized(to, 32));
    return as_.mov(wide(to), bits);
  }
  if (bits == 0) return as_.xorps(xmmOf(to), xmmOf(to));
  as_.loadLiteral(xmmOf(to), bits);
}

void X86Emitter::storeConstant(const Xbyak::RegExp& address, const Value& value) {
  if (value.source == Value::Source::ThreadRegister)
    return store(address, threadRegister(model_.thread).chosen);
  if (llvm::isInt<32>(static_cast<int64_t>(value.bits))) return as_.mov(qword[address], value.bits);
  materialize(kEmitterScratch, value.bits, true);
  store(address, kEmitterScratch);
}

ObjectCode emit(const GcModel& model, const MachineFunction& function, const Allocation& allocation,
                Cpu cpu) {
  return X86Emitter(model, function, allocation, cpu).run();
}

}  // namespace weir::backend::x86_64
