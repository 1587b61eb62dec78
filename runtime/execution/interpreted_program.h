#pragma once

#include <memory>
#include <mutex>

#include "interp/counts.h"
#include "interp/plan.h"
#include "passes/pipeline.h"
#include "runtime/execution/program.h"

namespace weir::runtime {

/// The passes up to expansion, after which no access says what type it expects.
PassList beforeExpansion(PassList passes);

class InterpretedProgram final : public Program {
 public:
  /// Registers the module's structs and runs the passes, of which there may be none.
  static absl::StatusOr<std::unique_ptr<InterpretedProgram>> create(Runtime& runtime, Module module,
                                                                    const PipelineOptions& options);

  absl::StatusOr<Outcome> call(Mutator& mutator, FunctionId function,
                               std::span<const uint64_t> arguments) override;

  /// Summed over the calls that have ended.
  interp::Counts counts() const;

 private:
  explicit InterpretedProgram(Module source)
      : Program(std::move(source)), plan_(module(), Runtime::bindings()) {}

  interp::ModulePlan plan_;
  mutable std::mutex countsMutex_;
  interp::Counts counts_;
};

}  // namespace weir::runtime
