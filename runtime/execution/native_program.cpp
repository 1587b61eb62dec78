#include "runtime/execution/native_program.h"

namespace weir::runtime {

NativeProgram::NativeProgram(Runtime& runtime, Module module, std::shared_ptr<Engine> engine,
                             HostOptions host)
    : Program(runtime, std::move(module), std::move(host)),
      engine_(std::move(engine)),
      globalRoots_(runtime, std::bind_front(&Engine::visitGlobals, engine_.get())) {}

absl::StatusOr<std::unique_ptr<NativeProgram>> NativeProgram::create(Runtime& runtime,
                                                                     Module module,
                                                                     const CompileOptions& options,
                                                                     backend::Cpu cpu,
                                                                     HostOptions host) {
  auto engine = Engine::create(module.model(), Runtime::bindings(), cpu);
  if (!engine.ok()) return engine.status();
  return create(runtime, std::move(module), options, *std::move(engine), std::move(host));
}

absl::StatusOr<std::unique_ptr<NativeProgram>> NativeProgram::create(Runtime& runtime,
                                                                     Module module,
                                                                     const CompileOptions& options,
                                                                     std::shared_ptr<Engine> engine,
                                                                     HostOptions host) {
  std::unique_ptr<NativeProgram> program(
      new NativeProgram(runtime, std::move(module), std::move(engine), std::move(host)));
  absl::StatusOr<Hooks> hooks = program->host_.prepare();
  if (!hooks.ok()) return hooks.status();
  program->engine_->setHooks(*std::move(hooks));
  auto code = program->engine_->compile(program->module_, options);
  if (!code.ok()) return code.status();
  program->code_ = *std::move(code);
  for (const Symbol& symbol : program->module_.symbols()) {
    absl::StatusOr<SymbolHandle> handle = program->engine_->declare(symbol);
    if (!handle.ok()) return handle.status();
    program->symbols_.add(*std::move(handle));
  }
  if (absl::Status status = program->host_.start(); !status.ok()) return status;
  return program;
}

absl::StatusOr<Outcome> NativeProgram::call(Mutator& mutator, FunctionId function,
                                            std::span<const uint64_t> arguments) {
  // One walk covers nested calls too, and a second would move each root twice.
  if (mutator.thread().anchor.entryFrame != nullptr) {
    return code_->invoke(&mutator.thread(), function, arguments);
  }
  const RootScope roots(mutator, frameRoots(mutator));
  return code_->invoke(&mutator.thread(), function, arguments);
}

RootSource NativeProgram::frameRoots(Mutator& mutator) const {
  return [this, &mutator](const RootVisitor& visitor) {
    mutator.chargeForFrames(engine_->visitRoots(&mutator.thread(), visitor));
  };
}

}  // namespace weir::runtime
