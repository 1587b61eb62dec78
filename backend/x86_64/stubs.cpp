#include <cstddef>

#include "backend/x86_64/assembler.h"
#include "backend/x86_64/hooks.h"
#include "backend/x86_64/range_stubs.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

class StubEmitter : public Assembler {
 public:
  explicit StubEmitter(const GcModel& model) : Assembler(4096), model_(model) {}

  Stubs run(llvm::ArrayRef<RuntimeFunction> entries, Cpu cpu) {
    Stubs stubs;
    emitEnterAndTrap(stubs);
    for (size_t i = 0; i < entries.size(); ++i) {
      stubs.runtime.push_back(emitRuntimeStub(model_.entries[i], entries[i], false));
      stubs.runtimeWithFloats.push_back(emitRuntimeStub(model_.entries[i], entries[i], true));
    }
    emitFillStubs(*this, cpu, stubs);
    emitCopyStubs(*this, cpu, stubs);
    ready();
    stubs.bytes = finish();
    return stubs;
  }

 private:
  uint32_t start() {
    nop(-getSize() % 16);
    return static_cast<uint32_t>(getSize());
  }

  Xbyak::Address anchor(size_t field) const {
    return qword[wide(kThread) + model_.thread.anchor + field];
  }

  // A trap unwinds by restoring the stack pointer that was saved on entry.
  void emitEnterAndTrap(Stubs& stubs) {
    const auto field = [this](size_t offset) { return qword[rbx + offset]; };
    const std::array saved = {rbx, rbp, r12, r13, r14, r15};
    Xbyak::Label pushNext;
    Xbyak::Label pushed;
    Xbyak::Label leave;

    stubs.enter = start();
    for (const Xbyak::Reg64& reg : saved) push(reg);
    mov(wide(kThread), rdi);
    mov(rbx, rsi);
    mov(field(offsetof(Invocation, hostStackPointer)), rsp);
    mov(rcx, field(offsetof(Invocation, stackArgumentCount)));
    mov(rdx, field(offsetof(Invocation, stackArguments)));
    mov(rax, rcx);
    shl(rax, 3);
    sub(rsp, rax);
    and_(rsp, -16);
    L(pushNext);
    sub(rcx, 1);
    jb(pushed);
    mov(rax, qword[rdx + rcx * kWordSize]);
    mov(qword[rsp + rcx * kWordSize], rax);
    jmp(pushNext);
    L(pushed);
    for (size_t i = 0; i < kGeneralArguments.size(); ++i) {
      mov(wide(kGeneralArguments[i]),
          field(offsetof(Invocation, generalArguments) + (i * kWordSize)));
    }
    for (size_t i = 0; i < kFloatArguments.size(); ++i) {
      movsd(xmmOf(kFloatArguments[i]),
            field(offsetof(Invocation, floatArguments) + (i * kWordSize)));
    }
    call(field(offsetof(Invocation, code)));
    mov(field(offsetof(Invocation, generalResult)), rax);
    movsd(field(offsetof(Invocation, floatResult)), xmm0);
    L(leave);
    mov(rsp, field(offsetof(Invocation, hostStackPointer)));
    for (auto reg = saved.rbegin(); reg != saved.rend(); ++reg) pop(*reg);
    ret();

    stubs.trap = start();
    mov(rbx, anchor(offsetof(FrameAnchor, entryFrame)));
    pop(field(offsetof(Invocation, trapReturnAddress)));
    stubs.unwind = start();
    mov(rbx, anchor(offsetof(FrameAnchor, entryFrame)));
    jmp(leave);
  }

  // The caller has pushed the arguments, first to last. The stub pops them, but leaves the result
  // in the place of the first. It builds an ExitFrame around its return address.
  uint32_t emitRuntimeStub(const RuntimeEntry& entry, RuntimeFunction function, bool keepsFloats) {
    const RegisterSet generals = kRegisters.allocatable & RegisterSet::of(RegisterClass::General);
    // The C function keeps callee-saved registers, but the collector must be able to update them.
    const RegisterSet kept =
        entry.isSafepoint ? generals : (generals - kRegisters.calleeSaved) | RegisterSet{kRbx};
    const RegisterSet floats = keepsFloats ? kRegisters.allocatable - generals : RegisterSet{};
    const auto homeOf = [this](Register reg) {
      return qword[rsp + (hardwareNumber(reg) * kWordSize)];
    };
    const size_t count = entry.parameterTypes.size();
    const bool hasResult = entry.resultType != weir::Type::Void;
    const size_t words = hasResult ? std::max<size_t>(count, 1) : count;
    const auto argument = [&](size_t i) {
      return qword[rbx + sizeof(ExitFrame) + ((words - 1 - i) * kWordSize)];
    };

    const uint32_t offset = start();
    sub(rsp, offsetof(ExitFrame, returnAddress));
    for (const Register reg : kept) mov(homeOf(reg), wide(reg));
    mov(rbx, rsp);
    sub(rsp, floats.size() * kWordSize);
    and_(rsp, -16);
    for (const Register reg : floats) movsd(homeOf(reg), xmmOf(reg));
    if (entry.isSafepoint) mov(anchor(offsetof(FrameAnchor, exitFrame)), rbx);
    mov(rdi, wide(kThread));
    for (size_t i = 0; i < count; ++i) mov(wide(kGeneralArguments[i + 1]), argument(i));
    mov(rax, reinterpret_cast<uint64_t>(function));
    call(rax);
    if (hasResult) mov(argument(0), rax);
    if (entry.isSafepoint) mov(anchor(offsetof(FrameAnchor, exitFrame)), 0);
    for (const Register reg : floats) movsd(xmmOf(reg), homeOf(reg));
    mov(rsp, rbx);
    for (const Register reg : kept) mov(wide(reg), homeOf(reg));
    add(rsp, offsetof(ExitFrame, returnAddress));
    ret(static_cast<int>((words - (hasResult ? 1 : 0)) * kWordSize));
    return offset;
  }

  const GcModel& model_;
};

}  // namespace

Stubs emitStubs(const GcModel& model, llvm::ArrayRef<RuntimeFunction> entries, Cpu cpu) {
  return StubEmitter(model).run(entries, cpu);
}

}  // namespace weir::backend::x86_64
