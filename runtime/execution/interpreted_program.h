#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "interp/interpreter.h"
#include "passes/pipeline.h"
#include "runtime/execution/program.h"

namespace weir::runtime {

/// The passes up to expansion, after which no access says what type it expects.
PassList beforeExpansion(PassList passes);

class InterpretedProgram final : public Program {
 public:
  /// Runs the passes, of which there may be none.
  static absl::StatusOr<std::unique_ptr<InterpretedProgram>> create(Runtime& runtime, Module module,
                                                                    const PipelineOptions& options,
                                                                    HostOptions host = {});

  absl::StatusOr<Outcome> call(Mutator& mutator, FunctionId function,
                               std::span<const uint64_t> arguments) override;
  absl::Status bind(SymbolId symbol, const void* cFunction) override;
  absl::Status bind(SymbolId symbol, FunctionId function) override;
  uint64_t& global(SymbolId symbol) override { return environment_.global(symbol); }

  /// Summed over the calls that have ended.
  interp::Counts counts() const;

 private:
  InterpretedProgram(Runtime& runtime, Module source, HostOptions host);

  interp::Environment environment_;
  SharedRoots globalRoots_;
  std::unique_ptr<interp::ModulePlan> plan_;
  mutable std::mutex mutex_;
  std::map<const Mutator*, interp::Interpreter*> running_;
  interp::Counts counts_;
};

}  // namespace weir::runtime
