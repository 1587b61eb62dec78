#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backend/stubs.h"
#include "jit/code_map.h"
#include "weir/ref_encoding.h"

namespace weir {

/// Goes from the frame that called a stub, through its callers, to the host's entry.
class FrameWalker {
 public:
  FrameWalker(const CodeMap& code, backend::ExitFrame& exit);

  /// Whether the frames are at an end. If so, only the last three functions below may be used.
  bool isAtHost() const { return function_ == nullptr; }
  void toCaller();

  const InstalledFunction& function() const { return *function_; }
  const backend::Site& site() const { return *site_; }
  /// By offset from the frame's base.
  uint64_t& slot(int64_t offset) const {
    return stackPointer_[(site_->frameSize + offset) / backend::kWordSize];
  }
  uint64_t& wordOf(const backend::RootLocation& root) const;

  uintptr_t returnAddress() const { return stackPointer_[-1]; }
  /// As it will be when the frame's call has returned.
  uint64_t* stackPointer() const { return stackPointer_; }
  /// Puts what the frames so far have saved into `frame`, which ends in the exit frame.
  void restoreRegistersIn(backend::DispatchFrame& frame) const;

 private:
  void lookUp();

  const CodeMap& code_;
  backend::ExitFrame& exit_;
  uint64_t* stackPointer_;
  const InstalledCode* recent_ = nullptr;
  const InstalledFunction* function_ = nullptr;
  const backend::Site* site_ = nullptr;
  backend::RegisterSet saved_;
  std::array<uint64_t*, backend::kRegisterCount> homes_;  // Of those that are saved.
};

/// Each compiled frame of a stopped thread, through nested entries, until `visit` gives false.
void forEachFrame(const CodeMap& code, const FrameAnchor& anchor,
                  llvm::function_ref<bool(FrameWalker&)> visit);

/// Visits and updates all references that a stopped thread holds, and counts its frames.
size_t visitThreadRoots(const CodeMap& code, const RefEncoding& refs, FrameAnchor& anchor,
                        const RootVisitor& visitor);

}  // namespace weir
