#include "runtime/execution/interpreted_program.h"

#include <algorithm>

#include "interp/interpreter.h"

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

absl::StatusOr<std::unique_ptr<InterpretedProgram>> InterpretedProgram::create(
    Runtime& runtime, Module module, const PipelineOptions& options) {
  if (absl::Status status = registerStructs(runtime, module); !status.ok()) return status;
  if (absl::Status status = runPipeline(module, options); !status.ok()) return status;
  return std::unique_ptr<InterpretedProgram>(new InterpretedProgram(std::move(module)));
}

absl::StatusOr<Outcome> InterpretedProgram::call(Mutator& mutator, FunctionId function,
                                                 std::span<const uint64_t> arguments) {
  StressMonitor monitor(mutator);
  interp::Interpreter interpreter(plan_, &mutator.thread(),
                                  mutator.runtime().options().stress ? &monitor : nullptr);
  const RootScope roots(mutator, [&](const RootVisitor& visitor) {
    mutator.chargeForFrames(interpreter.visitRoots(visitor));
  });
  absl::StatusOr<Outcome> outcome = interpreter.call(function, arguments);
  const std::lock_guard lock(countsMutex_);
  counts_ += interpreter.counts();
  return outcome;
}

interp::Counts InterpretedProgram::counts() const {
  const std::lock_guard lock(countsMutex_);
  return counts_;
}

}  // namespace weir::runtime
