#pragma once

#include "backend/listing.h"

namespace weir::backend {

/// What the stub emitters of all targets share: which stubs there are, and the records of their
/// frames.
class StubRecorder {
 public:
  StubRecorder(const StubRecorder&) = delete;
  StubRecorder& operator=(const StubRecorder&) = delete;

 protected:
  explicit StubRecorder(const GcModel& model) : model_(model) {}
  ~StubRecorder() = default;

  virtual uint32_t position() const = 0;
  virtual void emitEnter() = 0;
  virtual void emitDispatch() = 0;
  virtual void emitFault() = 0;
  virtual void emitHostCall() = 0;
  virtual void emitRuntimeStub(uint32_t index, bool keepsFloats) = 0;

  /// All but the stubs that fill and copy.
  void emitLinkageStubs() {
    emitEnter();
    emitDispatch();
    emitFault();
    emitHostCall();
    for (uint32_t i = 0; i < model().entries.size(); ++i) {
      emitRuntimeStub(i, false);
      emitRuntimeStub(i, true);
    }
  }

  /// Starts the routine of a stub, with the frame as the call left it.
  void begin(Symbol symbol, uint32_t frameSize) {
    if (symbol.kind == Symbol::Kind::Stub) stubs_.common[symbol.index] = position();
    if (symbol.kind == Symbol::Kind::Runtime) stubs_.runtime.push_back(position());
    if (symbol.kind == Symbol::Kind::RuntimeWithFloats) {
      stubs_.runtimeWithFloats.push_back(position());
    }
    stubs_.linkageRoutines.push_back({symbolName(model_.bodies, symbol), position(), position()});
    noteSaved(Register::None, kReturnAddressOffset);
    describeFrame(frameSize, frameSize == 0 ? Saved::Nothing : Saved::All);
  }
  void end() { routine().end = position(); }

  enum class Saved : uint8_t { Nothing, ReturnAddress, All };
  void noteSaved(Register reg, int32_t offset) { routine().frame.saved.push_back({reg, offset}); }
  /// `All` are those noted so far.
  void describeFrame(size_t size, Saved saved, Register anchor = Register::None) {
    FrameDescription& frame = routine().frame;
    const uint32_t offset = position() - routine().offset;
    if (!frame.rows.empty() && frame.rows.back().offset == offset) frame.rows.pop_back();
    const size_t count = saved == Saved::All ? frame.saved.size() : static_cast<size_t>(saved);
    frame.rows.push_back(
        {offset, static_cast<uint32_t>(size), static_cast<uint8_t>(count), anchor});
  }
  /// For the instructions that were emitted last.
  void relocate(Relocation::Kind kind, Symbol symbol) {
    stubs_.relocations.push_back({position(), kind, symbol});
  }

  const GcModel& model() const { return model_; }
  Stubs& stubs() { return stubs_; }
  /// For a recorder that has only one routine.
  ObjectCode asObject(std::vector<uint8_t> bytes) {
    const auto size = static_cast<uint32_t>(bytes.size());
    return {.bytes = std::move(bytes),
            .hotSize = size,
            .instructionsSize = size,
            .relocations = std::move(stubs_.relocations),
            .tables = {.frame = std::move(routine().frame)}};
  }

 private:
  Routine& routine() { return stubs_.linkageRoutines.back(); }

  const GcModel& model_;
  Stubs stubs_;
};

}  // namespace weir::backend
