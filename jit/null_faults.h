#pragma once

#include <cstdint>

#include "jit/code_map.h"

namespace weir {

/// While it lives, a failed implicit null check in `code` goes to `faultStub`. The first installs
/// the process's SIGSEGV handler, which passes any other fault to the one that was there before.
class NullFaultRegistration {
 public:
  NullFaultRegistration(const CodeMap& code, uintptr_t faultStub);
  NullFaultRegistration(const NullFaultRegistration&) = delete;
  NullFaultRegistration& operator=(const NullFaultRegistration&) = delete;
  ~NullFaultRegistration();

  /// If the signal's context is at such a check, makes it resume at the stub.
  bool recover(void* context) const;

 private:
  const CodeMap& code_;
  uintptr_t faultStub_;
};

}  // namespace weir
