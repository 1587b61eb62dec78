// The walk starts at the exit frame, where a stub saved the registers, and goes from callee to
// caller until it returns to the host. A caller's callee-saved register is wherever the nearest
// callee that uses it saved it, so the walk keeps the current address of each.
#include "jit/frame_walker.h"

#include <llvm/Support/ErrorHandling.h>

namespace weir {

using backend::EntryFrame;
using backend::Register;

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): `saved_` says which homes are set.
FrameWalker::FrameWalker(const CodeMap& code, backend::ExitFrame& exit)
    : code_(code), exit_(exit), stackPointer_(reinterpret_cast<uint64_t*>(&exit + 1)) {
  lookUp();
}

void FrameWalker::lookUp() {
  function_ = code_.find(returnAddress(), recent_);
  if (function_ == nullptr) return;
  site_ = function_->siteReturningTo(returnAddress());
  if (site_ == nullptr) llvm::report_fatal_error("a frame waits where there is no call");
}

void FrameWalker::toCaller() {
  // The first word is the return address.
  for (size_t i = 1; i < site_->savedCount; ++i) {
    const auto [reg, offset] = function_->tables.frame.saved[i];
    saved_.add(reg);
    homes_[indexOf(reg)] = &slot(offset);
  }
  stackPointer_ = &slot(0);
  lookUp();
}

uint64_t& FrameWalker::wordOf(const backend::RootLocation& root) const {
  if (root.reg == Register::None) return slot(root.offset);
  return saved_.contains(root.reg) ? *homes_[indexOf(root.reg)]
                                   : exit_.generalRegisters[indexOf(root.reg)];
}

void FrameWalker::restoreRegistersIn(backend::DispatchFrame& frame) const {
  for (const Register reg : saved_) frame[reg] = *homes_[indexOf(reg)];
}

void forEachFrame(const CodeMap& code, const FrameAnchor& anchor,
                  llvm::function_ref<bool(FrameWalker&)> visit) {
  void* exit = anchor.exitFrame;
  for (const auto* entry = static_cast<const EntryFrame*>(anchor.entryFrame); entry != nullptr;
       exit = entry->outerExit, entry = static_cast<const EntryFrame*>(entry->outerEntry)) {
    if (exit == nullptr) continue;
    for (FrameWalker frame(code, *static_cast<backend::ExitFrame*>(exit)); !frame.isAtHost();
         frame.toCaller()) {
      if (!visit(frame)) return;
    }
  }
}

size_t visitThreadRoots(const CodeMap& code, const RefEncoding& refs, FrameAnchor& anchor,
                        const RootVisitor& visitor) {
  const auto update = [&](uint64_t& word, bool isNarrow) {
    if (word != 0) word = isNarrow ? refs.encode(visitor(refs.decode(word))) : visitor(word);
  };
  size_t frames = 0;
  forEachFrame(code, anchor, [&](FrameWalker& frame) {
    if (!frame.site().hasStackMap()) {
      llvm::report_fatal_error("a thread stopped for the collector inside a leaf call");
    }
    for (const backend::RootLocation& root : frame.site().roots.of(frame.function().tables.roots)) {
      update(frame.wordOf(root), root.isNarrow);
    }
    ++frames;
    return true;
  });
  for (const auto* entry = static_cast<const EntryFrame*>(anchor.entryFrame); entry != nullptr;
       entry = static_cast<const EntryFrame*>(entry->outerEntry)) {
    if (entry->heldRoots == nullptr) continue;
    for (const backend::HeldRoot& root : *entry->heldRoots) update(*root.word, root.isNarrow);
  }
  update(anchor.exception, false);
  return frames;
}

}  // namespace weir
