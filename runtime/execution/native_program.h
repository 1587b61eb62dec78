#pragma once

#include <memory>

#include "jit/engine.h"
#include "runtime/execution/program.h"

namespace weir::runtime {

class NativeProgram final : public Program {
 public:
  static absl::StatusOr<std::unique_ptr<NativeProgram>> create(Runtime& runtime, Module module,
                                                               const CompileOptions& options = {},
                                                               backend::Cpu cpu = hostCpu(),
                                                               HostOptions host = {});
  /// On an engine for the module's model that has no hooks and no globals yet.
  static absl::StatusOr<std::unique_ptr<NativeProgram>> create(Runtime& runtime, Module module,
                                                               const CompileOptions& options,
                                                               std::shared_ptr<Engine> engine,
                                                               HostOptions host = {});

  absl::StatusOr<Outcome> call(Mutator& mutator, FunctionId function,
                               std::span<const uint64_t> arguments) override;
  absl::Status bind(SymbolId symbol, const void* cFunction) override {
    return symbols_[symbol]->bind(cFunction);
  }
  absl::Status bind(SymbolId symbol, FunctionId function) override {
    return symbols_[symbol]->bind(*code_, function);
  }
  uint64_t& global(SymbolId symbol) override { return *symbols_[symbol]->storage(); }

  // For calling the code directly, as a timing loop does, inside one RootScope.

  const CompiledModule& code() const { return *code_; }
  /// The references in the mutator's compiled frames.
  RootSource frameRoots(Mutator& mutator) const;

 private:
  NativeProgram(Runtime& runtime, Module module, std::shared_ptr<Engine> engine, HostOptions host);

  std::shared_ptr<Engine> engine_;
  IdVector<SymbolId, SymbolHandle> symbols_;
  std::unique_ptr<CompiledModule> code_;
  SharedRoots globalRoots_;
};

}  // namespace weir::runtime
