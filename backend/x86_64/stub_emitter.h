#pragma once

#include "backend/stub_recorder.h"
#include "backend/x86_64/assembler.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {

/// The ways into compiled code are in entry_stubs.cpp, and the ways out in stubs.cpp.
class StubEmitter final : private Assembler, private StubRecorder {
 public:
  explicit StubEmitter(const GcModel& model) : Assembler(4096), StubRecorder(model) {}

  Stubs emitAll(Cpu cpu);
  ObjectCode emitEntryPoint(llvm::ArrayRef<weir::Type> parameters);

 private:
  uint32_t position() const override { return static_cast<uint32_t>(getSize()); }
  void begin(Symbol symbol, bool isAligned = true) {
    if (isAligned) nop(-getSize() % 16);
    StubRecorder::begin(symbol, kWordSize);
  }
  Xbyak::RegExp anchor(size_t field) const { return wide(thread_) + model().thread.anchor + field; }

  Xbyak::Label& labelOf(Stub stub) { return labels_[static_cast<size_t>(stub)]; }

  void emitEnter() override;
  /// Puts `count` words from `source` below the stack pointer, and aligns it.
  void pushWords(const Xbyak::Reg64& count, const Xbyak::RegExp& source);

  void emitRuntimeStub(uint32_t index, bool keepsFloats) override;
  void emitHostCall() override;
  void emitDispatch() override;
  void emitFault() override;
  ObjectCode emitExternStub();
  void loadAddress(const Xbyak::Reg64& to, Symbol symbol);
  void growFrame(size_t from, size_t to);
  /// Into a frame of `size` bytes, as a DispatchFrame has them. Points `base_` to its start.
  void saveRegisters(RegisterSet kept, size_t size);
  /// Undoes that, but for the stack pointer, which is left at the frame's start.
  void restoreRegisters(RegisterSet kept, size_t size);
  void dropFrame(size_t size);

  RegisterFacts registers_ = threadRegister(model().thread).adapt(kRegisters);
  Register thread_ = threadRegister(model().thread).chosen;
  Register base_ = threadRegister(model().thread).adapt(kRbx);  // Callee-saved.
  std::array<Xbyak::Label, kStubNames.size()> labels_;
  Xbyak::Label dispatch_;
};

}  // namespace weir::backend::x86_64
