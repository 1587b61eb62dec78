// Neither way in saves more registers than it uses itself: unwinding restores the others.
#include <cstddef>

#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/hooks.h"
#include "backend/x86_64/stub_emitter.h"

namespace weir::backend::x86_64 {

void StubEmitter::pushWords(const Xbyak::Reg64& count, const Xbyak::RegExp& source) {
  Xbyak::Label next;
  Xbyak::Label done;
  and_(rsp, -16);
  test(count, count);
  jz(done);
  test(count.cvt8(), 1);
  jz(next);
  push(rax);
  L(next);
  push(qword[source + (count * kWordSize) - kWordSize]);
  dec(count);
  jnz(next);
  L(done);
}

void StubEmitter::emitEnter() {
  const Xbyak::Reg64 invocation = wide(kConvention.callee);
  const auto field = [&](size_t offset) { return qword[invocation + offset]; };
  constexpr size_t kSize = size_t{4} * kWordSize;

  begin(Symbol::of(Stub::Enter));
  growFrame(kWordSize, kSize);
  const std::array saved = {thread_, base_};
  const auto homeOf = [&](size_t i) { return qword[rsp + ((saved.size() - i) * kWordSize)]; };
  for (size_t i = 0; i < saved.size(); ++i) {
    mov(homeOf(i), wide(saved[i]));
    noteSaved(saved[i], savedRegisterOffset(static_cast<int32_t>(i)));
  }
  mov(qword[rsp], rsi);
  mov(wide(base_), rsp);
  describeFrame(kSize, Saved::All, base_);
  mov(wide(thread_), rdi);
  mov(invocation, rsi);
  mov(rcx, field(offsetof(Invocation, stackArgumentCount)));
  mov(rdx, field(offsetof(Invocation, stackArguments)));
  pushWords(rcx, rdx);
  for (size_t i = 0; i < kGeneralArguments.size(); ++i) {
    mov(wide(kGeneralArguments[i]),
        field(offsetof(Invocation, generalArguments) + (i * kWordSize)));
  }
  for (size_t i = 0; i < kFloatArguments.size(); ++i) {
    movsd(xmmOf(kFloatArguments[i]), field(offsetof(Invocation, floatArguments) + (i * kWordSize)));
  }
  call(field(offsetof(Invocation, code)));
  mov(rsp, wide(base_));
  describeFrame(kSize, Saved::All);
  mov(invocation, qword[rsp]);
  mov(field(offsetof(Invocation, generalResult)), rax);
  movsd(field(offsetof(Invocation, floatResult)), xmm0);
  for (size_t i = 0; i < saved.size(); ++i) mov(wide(saved[i]), homeOf(i));
  dropFrame(kSize);
  ret();
  end();
}

// Its frame holds the return address, the thread register, an EntryFrame and the stack arguments.
ObjectCode StubEmitter::emitEntryPoint(llvm::ArrayRef<weir::Type> parameters) {
  const unsigned shift = model().refs.sizeShift();
  const size_t outgoing =
      size_t{kWordSize} * forwardArguments(kConvention, parameters, shift, [](auto) {});
  const size_t size = llvm::alignTo<16>(outgoing + sizeof(EntryFrame) + (size_t{2} * kWordSize));
  const Xbyak::Address savedThread = qword[rsp + (size + savedRegisterOffset(0))];
  const auto entry = [&](size_t field) { return qword[rsp + outgoing + field]; };
  const std::array links = {std::pair{entry(offsetof(EntryFrame, outerEntry)),
                                      qword[anchor(offsetof(FrameAnchor, entryFrame))]},
                            std::pair{entry(offsetof(EntryFrame, outerExit)),
                                      qword[anchor(offsetof(FrameAnchor, exitFrame))]}};

  begin(Symbol::of(Stub::Enter));
  growFrame(kWordSize, size);
  mov(savedThread, wide(thread_));
  noteSaved(thread_, savedRegisterOffset(0));
  describeFrame(size, Saved::All);
  mov(wide(thread_), rdi);
  for (const auto& [saved, link] : links) {
    mov(rax, link);
    mov(saved, rax);
  }
  xor_(eax, eax);
  mov(entry(offsetof(EntryFrame, heldRoots)), rax);
  mov(entry(offsetof(EntryFrame, hasTrapped)), rax);
  mov(qword[anchor(offsetof(FrameAnchor, exitFrame))], rax);
  mov(qword[anchor(offsetof(FrameAnchor, exception))], rax);
  lea(rax, entry(0));
  mov(qword[anchor(offsetof(FrameAnchor, entryFrame))], rax);

  forwardArguments(kConvention, parameters, shift, [&](const ForwardedArgument& argument) {
    const auto& [from, to, extension] = argument;
    if (from.reg != Register::None && classOf(from.reg) == RegisterClass::Float) return;
    const Register into = to.reg == Register::None ? kRax : to.reg;
    const int bits = extension == weir::Type::Void ? 64 : 8 << sizeShift(extension, 0);
    const auto load = [&](const Xbyak::Operand& source) {
      bits == 8 ? movzx(sized(into, 32), source) : mov(sized(into, bits), source);
    };
    from.reg == Register::None
        ? load(Xbyak::Address(bits, false, rsp + size + (size_t{from.index} * kWordSize)))
        : load(sized(from.reg, bits));
    if (to.reg == Register::None) mov(qword[rsp + (size_t{to.index} * kWordSize)], rax);
  });
  callUnlinked();
  relocate(Relocation::Kind::Call, {Symbol::Kind::Function, 0});

  for (const auto& [saved, link] : links) {
    mov(rcx, saved);
    mov(link, rcx);
  }
  mov(rcx, entry(offsetof(EntryFrame, hasTrapped)));
  mov(byte[anchor(offsetof(FrameAnchor, hasTrapped))], cl);
  mov(wide(thread_), savedThread);
  dropFrame(size);
  ret();
  return asObject(finish());
}

ObjectCode emitEntryPoint(const GcModel& model, llvm::ArrayRef<Type> parameters) {
  return StubEmitter(model).emitEntryPoint(parameters);
}

}  // namespace weir::backend::x86_64
