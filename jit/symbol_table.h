#pragma once

#include <mutex>
#include <set>
#include <vector>

#include <absl/status/statusor.h>
#include <llvm/ADT/StringMap.h>

#include "backend/stubs.h"
#include "jit/shared_symbol.h"

namespace weir {

struct EngineCore;

/// An engine's externs and globals, by name. Thread-safe.
///
/// Each has a slot: a cell, and a stub that jumps through it. Slots are made in batches and used
/// again. The stub is always right, so it is only a short cut that the calls in code memory are
/// patched to go straight to compiled code.
class SymbolTable {
 public:
  /// A call of an extern in the engine's code memory.
  struct Call {
    SharedSymbol* callee;
    const uint8_t* end;
  };

  explicit SymbolTable(EngineCore& engine) : engine_(engine) {}

  absl::StatusOr<SymbolHandle> find(std::string_view name);
  /// All of them or none. Their names are distinct.
  absl::StatusOr<std::vector<SymbolHandle>> declare(std::span<const Symbol> symbols);
  void addCalls(std::span<const Call> calls);
  void removeCalls(std::span<const Call> calls);
  void unbindAllFrom(const CompiledModule& module);
  void visitGlobals(const RootVisitor& visitor);

  static const SharedSymbol& ownerOf(const backend::SymbolCell& cell) {
    return *static_cast<const SharedSymbol*>(cell.owner);
  }

 private:
  class Entry;
  struct Slot {
    const uint8_t* stub;
    backend::SymbolCell* cell;
  };

  absl::Status addSlots();

  EngineCore& engine_;
  std::mutex mutex_;  // Also guards every entry.
  llvm::StringMap<Entry*> byName_;
  std::set<std::pair<const CompiledModule*, Entry*>> boundToCode_;
  std::set<uint64_t*> roots_;  // In order, so that a collection can be repeated.
  std::vector<Slot> freeSlots_;
  size_t slotCount_ = 0;
};

}  // namespace weir
