#pragma once

#include <cstdint>

#include "backend/stubs.h"
#include "jit/code_map.h"
#include "jit/code_memory.h"

namespace weir {

/// Installs, once for the process, the SIGSEGV handler behind implicit null checks. Any fault that
/// is not one goes on to the handler that was there before.
void installNullFaultHandler();

/// While it lives, a faulting null check on this thread ends `invocation` with its trap.
class NullFaultScope {
 public:
  NullFaultScope(const CodeMemory& memory, const CodeMap& code, const uint8_t* unwindStub,
                 backend::Invocation& invocation);
  NullFaultScope(const NullFaultScope&) = delete;
  NullFaultScope& operator=(const NullFaultScope&) = delete;
  ~NullFaultScope();

  /// Where to resume after a fault at `pc`, or 0 if that is no null check.
  uintptr_t recover(uintptr_t pc) const;

 private:
  const CodeMemory& memory_;
  const CodeMap& code_;
  const uint8_t* unwindStub_;
  backend::Invocation& invocation_;
  const NullFaultScope* outer_;
};

}  // namespace weir
