#include <cstddef>

#include "backend/x86_64/hooks.h"
#include "backend/x86_64/range_stubs.h"
#include "backend/x86_64/stub_emitter.h"

namespace weir::backend::x86_64 {

Stubs StubEmitter::emitAll(Cpu cpu) {
  stubs().externStub = emitExternStub();
  emitLinkageStubs();
  emitFillStubs(*this, cpu, stubs());
  emitCopyStubs(*this, cpu, stubs());
  ready();
  stubs().bytes = finish();
  return std::move(stubs());
}

ObjectCode StubEmitter::emitExternStub() {
  const Xbyak::Reg64 cell = wide(kConvention.callee);
  mov(cell, qword[rip]);
  ObjectCode code{.relocations = {{position(), Relocation::Kind::Address, {}}}};
  jmp(qword[cell + offsetof(SymbolCell, entry)]);
  code.bytes.assign(getCode(), getCurr());
  setSize(0);
  return code;
}

void StubEmitter::loadAddress(const Xbyak::Reg64& to, Symbol symbol) {
  mov(to, qword[rip]);
  relocate(Relocation::Kind::Address, symbol);
}

void StubEmitter::saveRegisters(RegisterSet kept, size_t size) {
  for (const Register reg : kept) {
    const Xbyak::Address home = qword[rsp + (size + dispatchFrameOffset(reg))];
    classOf(reg) == RegisterClass::Float ? movsd(home, xmmOf(reg)) : mov(home, wide(reg));
    if (registers_.calleeSaved.contains(reg)) noteSaved(reg, exitFrameOffset(reg));
  }
  mov(wide(base_), rsp);
  describeFrame(size, Saved::All, base_);
}

void StubEmitter::restoreRegisters(RegisterSet kept, size_t size) {
  mov(rsp, wide(base_));
  describeFrame(size, Saved::All);
  for (const Register reg : kept) {
    const Xbyak::Address home = qword[rsp + (size + dispatchFrameOffset(reg))];
    classOf(reg) == RegisterClass::Float ? movsd(xmmOf(reg), home) : mov(wide(reg), home);
  }
}

void StubEmitter::growFrame(size_t from, size_t to) {
  sub(rsp, static_cast<uint32_t>(to - from));
  describeFrame(to, Saved::All);
}

void StubEmitter::dropFrame(size_t size) {
  add(rsp, static_cast<uint32_t>(size - kWordSize));
  describeFrame(kWordSize, Saved::ReturnAddress);
}

// Every register is live at an exit, so the reason is pushed, into a word that no register has.
void StubEmitter::emitDispatch() {
  constexpr size_t kSize = sizeof(DispatchFrame);
  constexpr size_t kWithReason = size_t{2} * kWordSize;
  for (const Stub reason : {Stub::Throw, Stub::CaughtTrap, Stub::Exit, Stub::Unbound, Stub::Trap}) {
    begin(Symbol::of(reason), false);
    L(labelOf(reason));
    push(static_cast<uint32_t>(reason));
    describeFrame(kWithReason, Saved::All);
    if (reason == Stub::Trap) break;
    jmp(dispatch_);
    end();
  }
  L(dispatch_);
  growFrame(kWithReason, kSize);
  saveRegisters(registers_.allocatable, kSize);
  mov(rcx, qword[rsp + (kSize - kWithReason)]);
  mov(rdx, rsp);
  mov(rsi, wide(thread_));
  and_(rsp, -16);
  loadAddress(rdi, {Symbol::Kind::Context});
  loadAddress(rax, {Symbol::Kind::Dispatcher});
  call(rax);

  // Code resumes at a call or just after one, where this register holds nothing.
  const Xbyak::Reg64 target = wide(kConvention.stackWords);
  const Xbyak::Reg64 frameBase = wide(kConvention.callee);
  Xbyak::Label returns;
  restoreRegisters(registers_.allocatable, kSize);
  mov(target, qword[rsp + offsetof(DispatchFrame, resumeAt)]);
  mov(frameBase, qword[rsp + offsetof(DispatchFrame, frameBase)]);
  lea(rsp, qword[frameBase - kWordSize]);
  describeFrame(kWordSize, Saved::ReturnAddress);
  test(target, target);
  jz(returns);
  jmp(target);
  L(returns);
  ret();
  end();
}

void StubEmitter::emitFault() {
  begin(Symbol::of(Stub::Fault));
  sub(rsp, kFaultFrameSize);
  push(wide(kConvention.callee));
  jmp(labelOf(Stub::Trap));
  end();
}

// The C function keeps callee-saved registers, but the collector must be able to update them.
void StubEmitter::emitHostCall() {
  constexpr size_t kSize = sizeof(ExitFrame);
  const Xbyak::Reg64 function = wide(kConvention.callee);
  const Xbyak::Reg64 count = wide(kConvention.stackWords);
  begin(Symbol::of(Stub::CallBoundHost));
  mov(count, qword[function + offsetof(SymbolCell, stackWords)]);
  mov(function, qword[function + offsetof(SymbolCell, hostFunction)]);
  end();

  begin(Symbol::of(Stub::CallHost), false);
  growFrame(kWordSize, kSize);
  saveRegisters(registers_.calleeSaved, kSize);
  mov(qword[anchor(offsetof(FrameAnchor, exitFrame))], rsp);
  pushWords(count, wide(base_) + kSize);
  call(function);
  mov(qword[anchor(offsetof(FrameAnchor, exitFrame))], 0);
  restoreRegisters(registers_.calleeSaved, kSize);
  dropFrame(kSize);
  cmp(qword[anchor(offsetof(FrameAnchor, exception))], 0);
  jne(labelOf(Stub::Throw));
  ret();
  end();
}

// The caller has pushed the arguments, first to last. The stub pops them, but leaves the result in
// the place of the first.
void StubEmitter::emitRuntimeStub(uint32_t index, bool keepsFloats) {
  const RuntimeEntry& entry = model().entries[index];
  RegisterSet kept = registers_.allocatable;
  if (!keepsFloats) kept = kept & RegisterSet::of(RegisterClass::General);
  if (!entry.isSafepoint) kept = (kept - registers_.calleeSaved) | RegisterSet{base_};
  const size_t size = keepsFloats ? sizeof(DispatchFrame) : sizeof(ExitFrame);
  const size_t count = entry.parameterTypes.size();
  const bool hasResult = entry.resultType != weir::Type::Void;
  const size_t words = hasResult ? std::max<size_t>(count, 1) : count;
  const auto argument = [&](size_t i) {
    return qword[wide(base_) + size + ((words - 1 - i) * kWordSize)];
  };
  const Xbyak::Address exitFrame = qword[anchor(offsetof(FrameAnchor, exitFrame))];

  begin({keepsFloats ? Symbol::Kind::RuntimeWithFloats : Symbol::Kind::Runtime, index});
  growFrame(kWordSize, size);
  saveRegisters(kept, size);
  if (entry.isSafepoint) {
    lea(rax, qword[rsp + (size - sizeof(ExitFrame))]);
    mov(exitFrame, rax);
  }
  and_(rsp, -16);
  mov(rdi, wide(thread_));
  for (size_t i = 0; i < count; ++i) mov(wide(kGeneralArguments[i + 1]), argument(i));
  loadAddress(rax, {Symbol::Kind::Entry, index});
  call(rax);
  if (hasResult) mov(argument(0), rax);
  if (entry.isSafepoint) mov(exitFrame, 0);
  restoreRegisters(kept, size);
  dropFrame(size);
  ret(static_cast<int>((words - (hasResult ? 1 : 0)) * kWordSize));
  end();
}

Stubs emitStubs(const GcModel& model, Cpu cpu) { return StubEmitter(model).emitAll(cpu); }

}  // namespace weir::backend::x86_64
