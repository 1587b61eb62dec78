#pragma once

#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/assembler.h"
#include "backend/aarch64/registers.h"
#include "backend/stub_recorder.h"

namespace weir::backend::aarch64 {

/// The ways into compiled code are in entry_stubs.cpp, and the ways out in stubs.cpp.
class StubEmitter final : private StubRecorder {
 public:
  explicit StubEmitter(const GcModel& model) : StubRecorder(model) {}

  Stubs emitAll(Cpu cpu);
  ObjectCode emitEntryPoint(llvm::ArrayRef<Type> parameters);

 private:
  static constexpr unsigned kWordShift = 3;
  static constexpr int64_t alignedForStack(size_t bytes) {
    return static_cast<int64_t>(llvm::alignTo<kStackAlignment>(bytes));
  }

  uint32_t position() const override { return as_.offset(); }
  Label newLabel() { return static_cast<Label>(labelCount_++); }
  static Label labelOf(Stub stub) { return static_cast<Label>(stub); }
  void begin(Symbol symbol) {
    as_.makeRoom();
    if (symbol.kind == Symbol::Kind::Stub) as_.bind(static_cast<Label>(symbol.index));
    StubRecorder::begin(symbol, 0);
  }
  /// May use kMoveScratch.
  a64::MemOperand anchor(size_t field, unsigned sizeShift = kWordShift) {
    return as_.at(wide(thread_), model().thread.anchor + static_cast<int64_t>(field), sizeShift,
                  kMoveScratch);
  }

  void emitEnter() override;
  /// Puts `count` words from `source` below the stack pointer. Destroys `count` and kScratch.
  void pushWords(const a64::Register& count, const a64::Register& source);
  /// Makes a frame of `size` bytes with the return address and `kept`, as `offsetOf` places them.
  void saveRegisters(RegisterSet kept, int64_t size,
                     llvm::function_ref<int32_t(Register)> offsetOf);
  void loadRegisters(RegisterSet kept, int64_t size,
                     llvm::function_ref<int32_t(Register)> offsetOf);
  void dropFrame(int64_t size);

  void emitRuntimeStub(uint32_t index, bool keepsFloats) override;
  void emitHostCall() override;
  void emitDispatch() override;
  void emitFault() override;
  void loadAddress(Register to, Symbol symbol);
  /// For a frame that ends in an ExitFrame.
  void publishExitFrame(int64_t size);

  RegisterFacts registers_ = threadRegister(model().thread).adapt(kRegisters);
  Register thread_ = threadRegister(model().thread).chosen;
  Register base_ = threadRegister(model().thread).adapt(generalRegister(19));  // Callee-saved.
  std::vector<Reach> reaches_;
  Assembler as_{reaches_};
  uint32_t labelCount_ = kStubNames.size();  // Stub i has label i.
};

}  // namespace weir::backend::aarch64
