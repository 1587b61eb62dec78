#pragma once

#include <memory>

#include "jit/engine.h"
#include "runtime/execution/program.h"

namespace weir::runtime {

class NativeProgram final : public Program {
 public:
  /// Registers the module's structs and compiles it.
  static absl::StatusOr<std::unique_ptr<NativeProgram>> create(Runtime& runtime, Module module,
                                                               const CompileOptions& options = {},
                                                               backend::Cpu cpu = hostCpu());

  absl::StatusOr<Outcome> call(Mutator& mutator, FunctionId function,
                               std::span<const uint64_t> arguments) override;

  // For calling the code directly, as a timing loop does, inside one RootScope.

  const CompiledModule& code() const { return *code_; }
  /// The references in the mutator's compiled frames.
  RootSource frameRoots(Mutator& mutator) const;

 private:
  NativeProgram(Module module, std::unique_ptr<Engine> engine, std::unique_ptr<CompiledModule> code)
      : Program(std::move(module)), engine_(std::move(engine)), code_(std::move(code)) {}

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<CompiledModule> code_;
};

}  // namespace weir::runtime
