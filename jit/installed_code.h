#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/code_tables.h"

namespace weir {

/// What is known of a function besides its code.
struct FunctionFacts {
  std::string name;
  uint32_t line = 0;
  std::vector<Type> parameterTypes{};
  Type resultType = Type::Void;
};

/// A compiled function, a stub or an entry point, at its address.
struct InstalledFunction : FunctionFacts {
  std::span<const uint8_t> code;  // Empty for a function that was dropped.
  uint32_t hotSize = 0;
  backend::CodeTables tables{};

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(code.data()); }
  /// Both take an address in this function, and give null if it has no such site.
  const backend::Site* siteReturningTo(uintptr_t returnAddress) const {
    return tables.siteReturningTo(static_cast<uint32_t>(returnAddress - address()));
  }
  const backend::Site* siteFaultingAt(uintptr_t pc) const {
    return tables.siteFaultingAt(static_cast<uint32_t>(pc - address()));
  }
};

/// Code that is installed and freed as one.
struct InstalledCode {
  std::span<const uint8_t> memory;
  std::vector<InstalledFunction> functions;  // In the order of their addresses.

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(memory.data()); }
  bool contains(uintptr_t pc) const { return pc - address() < memory.size(); }
};

/// For debuggers and profilers. Several threads may call it at once. `code` stays where it is from
/// the one call to the other.
class CodeObserver {
 public:
  CodeObserver() = default;
  CodeObserver(const CodeObserver&) = delete;
  CodeObserver& operator=(const CodeObserver&) = delete;
  virtual ~CodeObserver() = default;

  /// The addresses after a function that the observer needs to be free of other code.
  virtual size_t roomAfter(const backend::FrameDescription& /*frame*/) const { return 0; }
  /// Before the code can run. Read `bytes`: the embedder's own memory may not be there yet.
  virtual void onInstalled(const InstalledCode& code, std::span<const uint8_t> bytes) = 0;
  virtual void onFreed(const InstalledCode& code) = 0;
};

}  // namespace weir
