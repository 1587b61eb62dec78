#pragma once

#include <map>
#include <shared_mutex>
#include <span>
#include <vector>

#include "backend/object_code.h"
#include "weir/ref_encoding.h"

namespace weir {

struct InstalledFunction {
  std::span<const uint8_t> code;
  uint32_t hotSize;
  backend::CodeTables tables;
  std::vector<Type> parameterTypes;
  Type resultType;

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(code.data()); }
  /// Both take a return address in this function, and give null if it has no such entry.
  const backend::StackMap* stackMapAt(uintptr_t returnAddress) const;
  const backend::TrapSite* trapAt(uintptr_t returnAddress) const;
};

/// Finds the compiled function that holds a return address. Thread-safe.
class CodeMap {
 public:
  /// The functions of one module, in the order of their addresses.
  void add(std::span<const InstalledFunction> functions);
  void remove(std::span<const InstalledFunction> functions);
  const InstalledFunction* find(uintptr_t returnAddress) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<uintptr_t, std::span<const InstalledFunction>> modules_;
};

}  // namespace weir
