#include "runtime/execution/native_program.h"

namespace weir::runtime {

absl::StatusOr<std::unique_ptr<NativeProgram>> NativeProgram::create(Runtime& runtime,
                                                                     Module module,
                                                                     const CompileOptions& options,
                                                                     backend::Cpu cpu) {
  if (absl::Status status = registerStructs(runtime, module); !status.ok()) return status;
  auto engine = Engine::create(module.model(), Runtime::bindings(), cpu);
  if (!engine.ok()) return engine.status();
  auto code = (*engine)->compile(module, options);
  if (!code.ok()) return code.status();
  return std::unique_ptr<NativeProgram>(
      new NativeProgram(std::move(module), *std::move(engine), *std::move(code)));
}

absl::StatusOr<Outcome> NativeProgram::call(Mutator& mutator, FunctionId function,
                                            std::span<const uint64_t> arguments) {
  const RootScope roots(mutator, frameRoots(mutator));
  return code_->invoke(&mutator.thread(), function, arguments);
}

RootSource NativeProgram::frameRoots(Mutator& mutator) const {
  return [this, &mutator](const RootVisitor& visitor) {
    mutator.chargeForFrames(engine_->visitRoots(&mutator.thread(), visitor));
  };
}

}  // namespace weir::runtime
