#pragma once

#include <map>
#include <shared_mutex>

#include "jit/installed_code.h"

namespace weir {

/// Finds the compiled function that holds an address. Thread-safe.
class CodeMap {
 public:
  /// False if it overlaps other code.
  bool add(const InstalledCode& code);
  void remove(const InstalledCode& code);
  const InstalledCode* codeAt(uintptr_t pc) const;

  /// `recent` is for a caller that looks up several addresses while their code cannot be freed: one
  /// in the same module as the last takes no lock.
  const InstalledFunction* find(uintptr_t returnAddress, const InstalledCode*& recent) const;
  const InstalledFunction* find(uintptr_t returnAddress) const {
    const InstalledCode* none = nullptr;
    return find(returnAddress, none);
  }
  /// The site of the implicit null check whose access is at `pc`, as a return address, or 0.
  uintptr_t siteFaultingAt(uintptr_t pc) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<uintptr_t, const InstalledCode*> byEnd_;
};

}  // namespace weir
