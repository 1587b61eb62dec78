#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "jit/api/lowering.h"

namespace weir::jit {

struct EngineState {
  struct KeptSymbol {
    SymbolHandle handle;
    bool isAddressTaken = false;
  };

  // Each member needs those before it.
  std::shared_ptr<const GcModel> model;
  std::unique_ptr<weir::Engine> engine;
  std::mutex mutex;  // For `kept`, and for CodeState::bound.
  llvm::StringMap<KeptSymbol> kept;
};

/// What is still to be known of a module once it has been compiled.
struct ModuleSummary {
  struct Entry {
    std::string name;
    std::vector<Type> parameterTypes;
    Type resultType;
    FunctionId id;
    bool isPrivate;
    bool isDropped;
  };

  ModuleSummary(const ModuleState& source, const Compilation& compilation);
  /// Throws Misuse unless the function is the module's, and not private.
  const Entry& entryOf(Function function) const;

  uint32_t owner;
  std::vector<Entry> functions;
  std::vector<uint32_t> byName;
  Statistics statistics;
};

struct CodeState {
  std::shared_ptr<EngineState> engine;
  ModuleSummary summary;
  /// The externs that were bound to this code, which lets them wait for their first caller.
  llvm::StringMap<SymbolHandle> bound;
  std::unique_ptr<CompiledModule> compiled;
};

/// Fails also if the module is for another model than the engine.
absl::StatusOr<Compilation> prepareFor(const EngineState& engine, const ModuleState& source,
                                       const CompileOptions& options);
Code finishCode(std::shared_ptr<EngineState> engine, ModuleSummary summary,
                std::unique_ptr<CompiledModule> compiled);

}  // namespace weir::jit
