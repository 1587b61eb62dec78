// Neither way in saves more registers than it uses itself: unwinding restores the others. Both run
// `isb`, as another thread may have installed the code over instructions that this one prefetched.
#include <cstddef>

#include "backend/aarch64/hooks.h"
#include "backend/aarch64/stub_emitter.h"

namespace weir::backend::aarch64 {

void StubEmitter::saveRegisters(RegisterSet kept, int64_t size,
                                llvm::function_ref<int32_t(Register)> offsetOf) {
  as_.addConstant(a64::sp, a64::sp, -size, kScratch);
  describeFrame(size, Saved::Nothing);
  for (const Register reg : kept) {
    as_.transferWord(Transfer::Store, reg, size + offsetOf(reg));
    if (registers_.calleeSaved.contains(reg) || reg == thread_) noteSaved(reg, offsetOf(reg));
  }
  as_.transferWord(Transfer::Store, kLink, size + kReturnAddressOffset);
  describeFrame(size, Saved::All);
}

void StubEmitter::loadRegisters(RegisterSet kept, int64_t size,
                                llvm::function_ref<int32_t(Register)> offsetOf) {
  for (const Register reg : kept) as_.transferWord(Transfer::Load, reg, size + offsetOf(reg));
}

void StubEmitter::dropFrame(int64_t size) {
  as_.transferWord(Transfer::Load, kLink, size + kReturnAddressOffset);
  as_.addConstant(a64::sp, a64::sp, size, kScratch);
  describeFrame(0, Saved::Nothing);
}

void StubEmitter::pushWords(const a64::Register& count, const a64::Register& source) {
  const a64::Register scratch = wide(kScratch);
  const Label next = newLabel();
  const Label done = newLabel();
  as_.jumpIfZero(count, true, done);
  as_.sub(scratch, a64::sp, a64::Operand(count, a64::LSL, kWordShift));
  as_.and_(a64::sp, scratch, -int64_t{kStackAlignment});
  as_.bind(next);
  as_.sub(count, count, 1);
  as_.ldr(scratch, a64::MemOperand(source, count, a64::LSL, kWordShift));
  as_.str(scratch, a64::MemOperand(a64::sp, count, a64::LSL, kWordShift));
  as_.jumpIfZero(count, false, next);
  as_.bind(done);
}

void StubEmitter::emitEnter() {
  const a64::Register invocation = wide(kConvention.callee);
  const auto field = [&](size_t offset) {
    return a64::MemOperand(invocation, static_cast<int64_t>(offset));
  };
  constexpr int64_t kSize = int64_t{4} * kWordSize;
  const auto offsetOf = [&](Register reg) { return savedRegisterOffset(reg == thread_ ? 0 : 1); };

  begin(Symbol::of(Stub::Enter));
  saveRegisters({thread_, base_}, kSize, offsetOf);
  as_.str(a64::x1, a64::MemOperand(a64::sp));
  as_.mov(wide(base_), a64::sp);
  describeFrame(kSize, Saved::All, base_);
  as_.mov(wide(thread_), a64::x0);
  as_.mov(invocation, a64::x1);
  as_.ldr(a64::x0, field(offsetof(Invocation, stackArgumentCount)));
  as_.ldr(a64::x1, field(offsetof(Invocation, stackArguments)));
  pushWords(a64::x0, a64::x1);
  for (size_t i = 0; i < Invocation::kMostRegisterArguments; i += 2) {
    as_.ldp(wide(kGeneralArguments[i]), wide(kGeneralArguments[i + 1]),
            field(offsetof(Invocation, generalArguments) + (i * kWordSize)));
    as_.ldp(sizedFloat(kFloatArguments[i], 64), sizedFloat(kFloatArguments[i + 1], 64),
            field(offsetof(Invocation, floatArguments) + (i * kWordSize)));
  }
  as_.ldr(wide(kScratch), field(offsetof(Invocation, code)));
  as_.isb();
  as_.blr(wide(kScratch));
  as_.mov(a64::sp, wide(base_));
  describeFrame(kSize, Saved::All);
  as_.ldr(invocation, a64::MemOperand(a64::sp));
  as_.str(a64::x0, field(offsetof(Invocation, generalResult)));
  as_.str(a64::d0, field(offsetof(Invocation, floatResult)));
  loadRegisters({thread_, base_}, kSize, offsetOf);
  dropFrame(kSize);
  as_.ret();
  end();
}

// Its frame holds the return address, the thread register, an EntryFrame and the stack arguments.
ObjectCode StubEmitter::emitEntryPoint(llvm::ArrayRef<Type> parameters) {
  const unsigned shift = model().refs.sizeShift();
  const int64_t outgoing =
      int64_t{kWordSize} * forwardArguments(kConvention, parameters, shift, [](auto) {});
  const int64_t size = alignedForStack(outgoing + sizeof(EntryFrame) + (size_t{2} * kWordSize));
  const auto offsetOf = [](Register) { return savedRegisterOffset(0); };
  const auto transferEntry = [&](Transfer transfer, Register reg, size_t field) {
    as_.transferWord(transfer, reg, outgoing + static_cast<int64_t>(field));
  };
  const Register first = kConvention.callee;
  const Register second = kConvention.stackWords;

  begin(Symbol::of(Stub::Enter));
  saveRegisters({thread_}, size, offsetOf);
  as_.mov(wide(thread_), a64::x0);
  as_.ldr(wide(first), anchor(offsetof(FrameAnchor, entryFrame)));
  as_.ldr(wide(second), anchor(offsetof(FrameAnchor, exitFrame)));
  transferEntry(Transfer::Store, first, offsetof(EntryFrame, outerEntry));
  transferEntry(Transfer::Store, second, offsetof(EntryFrame, outerExit));
  transferEntry(Transfer::Store, kZero, offsetof(EntryFrame, heldRoots));
  transferEntry(Transfer::Store, kZero, offsetof(EntryFrame, hasTrapped));
  as_.str(a64::xzr, anchor(offsetof(FrameAnchor, exitFrame)));
  as_.str(a64::xzr, anchor(offsetof(FrameAnchor, exception)));
  as_.addConstant(wide(first), a64::sp, outgoing, kScratch);
  as_.str(wide(first), anchor(offsetof(FrameAnchor, entryFrame)));

  forwardArguments(kConvention, parameters, shift, [&](const ForwardedArgument& argument) {
    const auto& [from, to, extension] = argument;
    if (from.reg != Register::None && classOf(from.reg) == RegisterClass::Float) return;
    as_.makeRoom();
    const Register into = to.reg == Register::None ? first : to.reg;
    const Register source = from.reg == Register::None ? into : from.reg;
    if (from.reg == Register::None) {
      as_.transferWord(Transfer::Load, into, size + (int64_t{from.index} * kWordSize));
    }
    if (extension == Type::U8) as_.uxtb(sized(into, 32), sized(source, 32));
    if (extension == Type::I32) as_.mov(sized(into, 32), sized(source, 32));
    if (extension == Type::Void) as_.copy(into, source);
    if (to.reg == Register::None) {
      as_.transferWord(Transfer::Store, into, int64_t{to.index} * kWordSize);
    }
  });
  as_.isb();
  as_.bl(int64_t{0});
  relocate(Relocation::Kind::Call, {Symbol::Kind::Function, 0});

  transferEntry(Transfer::Load, first, offsetof(EntryFrame, outerEntry));
  transferEntry(Transfer::Load, second, offsetof(EntryFrame, outerExit));
  as_.str(wide(first), anchor(offsetof(FrameAnchor, entryFrame)));
  as_.str(wide(second), anchor(offsetof(FrameAnchor, exitFrame)));
  transferEntry(Transfer::Load, first, offsetof(EntryFrame, hasTrapped));
  as_.strb(sized(first, 32), anchor(offsetof(FrameAnchor, hasTrapped), 0));
  loadRegisters({thread_}, size, offsetOf);
  dropFrame(size);
  as_.ret();
  return asObject(as_.finish());
}

ObjectCode emitEntryPoint(const GcModel& model, llvm::ArrayRef<Type> parameters) {
  return StubEmitter(model).emitEntryPoint(parameters);
}

}  // namespace weir::backend::aarch64
