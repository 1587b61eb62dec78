#include "runtime/execution/interpreted_program.h"

#include <algorithm>

namespace weir::runtime {
namespace {

class StressMonitor final : public interp::HeapMonitor {
 public:
  explicit StressMonitor(Mutator& mutator) : mutator_(mutator) {}

  void beforeAccess() override { mutator_.interfere(); }
  bool mayRead(uint64_t object, size_t offset, size_t size) override {
    return mutator_.check(Use::Read, object, offset, size);
  }
  bool mayWrite(uint64_t object) override { return mutator_.check(Use::Write, object); }
  bool mayStore(uint64_t value) override { return mutator_.check(Use::Store, value); }

 private:
  Mutator& mutator_;
};

}  // namespace

PassList beforeExpansion(PassList passes) {
  passes.erase(std::ranges::find(passes, Stage::Expanded, &Pass::reaches), passes.end());
  return passes;
}

InterpretedProgram::InterpretedProgram(Runtime& runtime, Module source, HostOptions host)
    : Program(runtime, std::move(source), std::move(host)),
      environment_(module_),
      globalRoots_(runtime, std::bind_front(&interp::Environment::visitRoots, &environment_)) {
  environment_.elementTypeOf = std::bind_front(&Runtime::elementTypeOf, &runtime);
}

absl::StatusOr<std::unique_ptr<InterpretedProgram>> InterpretedProgram::create(
    Runtime& runtime, Module module, const PipelineOptions& options, HostOptions host) {
  const uint64_t mostSteps = host.mostSteps;
  std::unique_ptr<InterpretedProgram> program(
      new InterpretedProgram(runtime, std::move(module), std::move(host)));
  program->environment_.mostSteps = mostSteps;
  absl::StatusOr<Hooks> hooks = program->host_.prepare();
  if (!hooks.ok()) return hooks.status();
  program->environment_.hooks = *std::move(hooks);
  if (absl::Status status = runPipeline(program->module_, options); !status.ok()) return status;
  program->plan_ = std::make_unique<interp::ModulePlan>(program->module_, Runtime::bindings());
  if (absl::Status status = program->host_.start(); !status.ok()) return status;
  return program;
}

absl::StatusOr<Outcome> InterpretedProgram::call(Mutator& mutator, FunctionId function,
                                                 std::span<const uint64_t> arguments) {
  std::unique_lock lock(mutex_);
  if (const auto outer = running_.find(&mutator); outer != running_.end()) {
    interp::Interpreter& interpreter = *outer->second;
    lock.unlock();
    return interpreter.call(function, arguments);
  }
  StressMonitor monitor(mutator);
  interp::Interpreter interpreter(*plan_, environment_, &mutator.thread(),
                                  mutator.runtime().options().stress ? &monitor : nullptr);
  running_[&mutator] = &interpreter;
  lock.unlock();
  const RootScope roots(mutator, [&](const RootVisitor& visitor) {
    mutator.chargeForFrames(interpreter.visitRoots(visitor));
  });
  absl::StatusOr<Outcome> outcome = interpreter.call(function, arguments);
  lock.lock();
  running_.erase(&mutator);
  counts_ += interpreter.counts();
  return outcome;
}

absl::Status InterpretedProgram::bind(SymbolId symbol, const void* cFunction) {
  environment_.bind(symbol, cFunction);
  return absl::OkStatus();
}

absl::Status InterpretedProgram::bind(SymbolId symbol, FunctionId function) {
  environment_.bind(symbol, function);
  return absl::OkStatus();
}

interp::Counts InterpretedProgram::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace weir::runtime
