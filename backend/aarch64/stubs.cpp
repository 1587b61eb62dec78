#include <cstddef>

#include "backend/aarch64/hooks.h"
#include "backend/aarch64/range_stubs.h"
#include "backend/aarch64/stub_emitter.h"

namespace weir::backend::aarch64 {
namespace {

constexpr int64_t kPairSize = int64_t{2} * kWordSize;

// The load is an acquire, so that what follows sees the rest of the cell as it was bound.
ObjectCode emitExternStub() {
  static_assert(offsetof(SymbolCell, entry) == 0);
  std::vector<Reach> reaches;
  Assembler as(reaches);
  as.loadUnlinkedAddress(kConvention.callee);
  ObjectCode code{.relocations = {{as.offset(), Relocation::Kind::Address, {}}}};
  as.ldar(wide(kScratch), a64::MemOperand(wide(kConvention.callee)));
  as.br(wide(kScratch));
  code.bytes = as.finish();
  return code;
}

}  // namespace

Stubs StubEmitter::emitAll(Cpu cpu) {
  stubs().externStub = emitExternStub();
  emitLinkageStubs();
  emitFillStubs(as_, labelCount_, cpu, stubs());
  emitCopyStubs(as_, labelCount_, stubs());
  stubs().bytes = as_.finish();
  return std::move(stubs());
}

void StubEmitter::loadAddress(Register to, Symbol symbol) {
  as_.loadUnlinkedAddress(to);
  relocate(Relocation::Kind::Address, symbol);
}

void StubEmitter::publishExitFrame(int64_t size) {
  as_.add(wide(kScratch), a64::sp, size - int64_t{sizeof(ExitFrame)});
  as_.str(wide(kScratch), anchor(offsetof(FrameAnchor, exitFrame)));
}

void StubEmitter::emitDispatch() {
  constexpr int64_t kSize = alignedForStack(sizeof(DispatchFrame));
  constexpr int64_t kFrame = kSize - int64_t{sizeof(DispatchFrame)};
  const a64::Register target = wide(kScratch);
  const a64::Register other = wide(kMoveScratch);
  const Label dispatch = newLabel();
  for (const Stub reason : {Stub::Throw, Stub::CaughtTrap, Stub::Exit, Stub::Unbound, Stub::Trap}) {
    begin(Symbol::of(reason));
    as_.materialize(kMoveScratch, static_cast<uint64_t>(reason));
    if (reason == Stub::Trap) break;
    as_.jump(dispatch);
    end();
  }
  as_.bind(dispatch);
  saveRegisters(registers_.allocatable, kSize, dispatchFrameOffset);
  loadAddress(kGeneralArguments[0], {Symbol::Kind::Context});
  as_.mov(a64::x1, wide(thread_));
  as_.add(a64::x2, a64::sp, kFrame);
  as_.mov(a64::x3, other);
  loadAddress(kScratch, {Symbol::Kind::Dispatcher});
  as_.blr(target);

  const Label returns = newLabel();
  loadRegisters(registers_.allocatable, kSize, dispatchFrameOffset);
  as_.ldr(other, a64::MemOperand(a64::sp, kFrame + int64_t{offsetof(DispatchFrame, frameBase)}));
  as_.ldr(target, a64::MemOperand(a64::sp, kFrame + int64_t{offsetof(DispatchFrame, resumeAt)}));
  as_.ldr(wide(kLink), a64::MemOperand(other, kReturnAddressOffset));
  as_.mov(a64::sp, other);
  describeFrame(0, Saved::Nothing);
  as_.jumpIfZero(target, true, returns);
  as_.br(target);
  as_.bind(returns);
  as_.ret();
  end();
}

// If the function has no frame, these two words are one.
void StubEmitter::emitFault() {
  static_assert(kFaultFrameSize == kPairSize);
  begin(Symbol::of(Stub::Fault));
  as_.stp(a64::xzr, wide(kLink), a64::MemOperand(a64::sp, -kPairSize, a64::PreIndex));
  as_.copy(kLink, kConvention.callee);
  as_.jump(labelOf(Stub::Trap));
  end();
}

// The C function keeps callee-saved registers, but the collector must be able to update them.
void StubEmitter::emitHostCall() {
  constexpr int64_t kSize = alignedForStack(sizeof(ExitFrame));
  const RegisterSet kept = registers_.calleeSaved & RegisterSet::of(RegisterClass::General);
  const a64::Register function = wide(kConvention.callee);
  const a64::Register count = wide(kConvention.stackWords);
  begin(Symbol::of(Stub::CallBoundHost));
  as_.ldr(count, a64::MemOperand(function, offsetof(SymbolCell, stackWords)));
  as_.ldr(function, a64::MemOperand(function, offsetof(SymbolCell, hostFunction)));
  end();

  begin(Symbol::of(Stub::CallHost));
  saveRegisters(kept, kSize, exitFrameOffset);
  publishExitFrame(kSize);
  as_.mov(wide(base_), a64::sp);
  describeFrame(kSize, Saved::All, base_);
  as_.add(wide(kMoveScratch), a64::sp, kSize);
  pushWords(count, wide(kMoveScratch));
  as_.blr(function);
  as_.str(a64::xzr, anchor(offsetof(FrameAnchor, exitFrame)));
  as_.mov(a64::sp, wide(base_));
  describeFrame(kSize, Saved::All);
  loadRegisters(kept, kSize, exitFrameOffset);
  dropFrame(kSize);
  as_.ldr(wide(kScratch), anchor(offsetof(FrameAnchor, exception)));
  as_.jumpIfZero(wide(kScratch), false, labelOf(Stub::Throw));
  as_.ret();
  end();
}

void StubEmitter::emitRuntimeStub(uint32_t index, bool keepsFloats) {
  const RuntimeEntry& entry = model().entries[index];
  const RegisterSet generals = registers_.allocatable & RegisterSet::of(RegisterClass::General);
  RegisterSet kept = (keepsFloats ? registers_.allocatable : generals) - registers_.calleeSaved;
  if (entry.isSafepoint) kept = kept | generals;
  const int64_t size = alignedForStack(keepsFloats ? sizeof(DispatchFrame) : sizeof(ExitFrame));

  // No register is free here, so a veneer borrows one and comes in by this instruction.
  as_.ldr(a64::x0, a64::MemOperand(a64::sp, kPairSize, a64::PostIndex));
  begin({keepsFloats ? Symbol::Kind::RuntimeWithFloats : Symbol::Kind::Runtime, index});
  saveRegisters(kept, size, dispatchFrameOffset);
  as_.copy(kGeneralArguments[0], thread_);
  for (size_t i = 0; i < entry.parameterTypes.size(); ++i) {
    as_.copy(kGeneralArguments[i + 1], kRuntimeArguments[i]);
  }
  if (entry.isSafepoint) publishExitFrame(size);
  loadAddress(kScratch, {Symbol::Kind::Entry, index});
  as_.blr(wide(kScratch));
  if (entry.resultType != Type::Void) as_.copy(kRuntimeArguments[0], kConvention.generalResult);
  if (entry.isSafepoint) as_.str(a64::xzr, anchor(offsetof(FrameAnchor, exitFrame)));
  loadRegisters(kept, size, dispatchFrameOffset);
  dropFrame(size);
  as_.ret();
  end();
}

Stubs emitStubs(const GcModel& model, Cpu cpu) { return StubEmitter(model).emitAll(cpu); }

}  // namespace weir::backend::aarch64
