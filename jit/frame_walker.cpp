// The walk starts at the exit frame, where a stub saved every register, and goes from callee to
// caller until it returns to the host. A caller's callee-saved register is wherever the nearest
// callee that uses it saved it, so the walk keeps the current address of each.
#include "jit/frame_walker.h"

#include <llvm/Support/ErrorHandling.h>

#include "backend/stubs.h"

namespace weir {
namespace {

size_t walkFrom(backend::ExitFrame& exit, const CodeMap& code, const RefEncoding& refs,
                const RootVisitor& visitor) {
  std::array<uint64_t*, backend::kRegisterCount> registers{};
  for (size_t i = 0; i < exit.generalRegisters.size(); ++i)
    registers[i] = &exit.generalRegisters[i];
  uint64_t* frameBase = &exit.returnAddress + 1;
  const auto wordAt = [&](int32_t offset) { return frameBase + (offset / backend::kWordSize); };

  size_t frames = 0;
  while (const InstalledFunction* function = code.find(*wordAt(backend::kReturnAddressOffset))) {
    const backend::StackMap* map = function->stackMapAt(*wordAt(backend::kReturnAddressOffset));
    if (map == nullptr) llvm::report_fatal_error("a thread stopped where there is no stack map");
    frameBase += map->frameSize / backend::kWordSize;
    for (const backend::RootLocation& root : map->roots.of(function->tables.roots)) {
      uint64_t& word = *(root.reg == backend::Register::None ? wordAt(root.offset)
                                                             : registers[indexOf(root.reg)]);
      if (word == 0) continue;
      word = root.isNarrow ? refs.encode(visitor(refs.decode(word))) : visitor(word);
    }
    int32_t position = 0;
    for (const backend::Register reg : function->tables.savedRegisters) {
      registers[indexOf(reg)] = wordAt(backend::savedRegisterOffset(position++));
    }
    ++frames;
  }
  return frames;
}

}  // namespace

size_t visitFrameRoots(const CodeMap& code, const RefEncoding& refs, const FrameAnchor& anchor,
                       const RootVisitor& visitor) {
  size_t frames = 0;
  for (const FrameAnchor* at = &anchor; at->entryFrame != nullptr;
       at = &static_cast<const backend::Invocation*>(at->entryFrame)->outer) {
    if (at->exitFrame == nullptr) continue;
    frames += walkFrom(*static_cast<backend::ExitFrame*>(at->exitFrame), code, refs, visitor);
  }
  return frames;
}

}  // namespace weir
