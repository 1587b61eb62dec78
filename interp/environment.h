// What an engine is to compiled code: the module's globals, what its externs are bound to, and the
// embedder's hooks. All threads that interpret the module share one.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ir/graph/module.h"
#include "weir/runtime_interface.h"

namespace weir::interp {

class Environment {
 public:
  explicit Environment(const Module& module);

  Hooks hooks;
  /// What the arrays under one of the embedder's own tags hold, or Void. Without it there are none.
  std::function<Type(uint64_t tag)> elementTypeOf;
  /// An interpreter fails once it has taken more. A step is a block, or an element of a range.
  uint64_t mostSteps = UINT64_MAX;

  // Any thread may bind an extern at any time.
  void bind(SymbolId symbol, const void* cFunction);
  void bind(SymbolId symbol, FunctionId function);

  uint64_t& global(SymbolId symbol) { return cells_[indexOf(symbol)]; }
  /// Visits and updates the `ref` globals, in a pause.
  void visitRoots(const RootVisitor& visitor);

  // What `address` gives. That of a function or an extern only identifies it: it holds no code.
  uint64_t addressOf(SymbolId symbol) const { return addressOfCell(indexOf(symbol)); }
  uint64_t addressOf(FunctionId function) const {
    return addressOfCell(module_.symbols().size() + indexOf(function));
  }
  std::optional<SymbolId> symbolAt(uint64_t address) const;
  std::optional<FunctionId> functionAt(uint64_t address) const;
  /// The address of a function, a C function's, or 0.
  uint64_t targetOf(SymbolId symbol) { return std::atomic_ref(global(symbol)).load(); }

 private:
  uint64_t addressOfCell(size_t index) const { return std::bit_cast<uint64_t>(&cells_[index]); }
  std::optional<size_t> cellAt(uint64_t address, size_t first, size_t count) const;

  const Module& module_;
  std::vector<uint64_t> cells_;  // One for each symbol, then one for each function.
};

}  // namespace weir::interp
