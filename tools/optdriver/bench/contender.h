#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "jit/engine.h"
#include "runtime/execution/kept_value.h"
#include "runtime/execution/launch.h"
#include "runtime/execution/native_program.h"
#include "tools/optdriver/bench/instruction_counts.h"

namespace weir::bench {

/// What every row of a comparison runs.
struct Workload {
  std::string source;
  std::string fileName;
  runtime::Invocation invocation;
  /// Only the heap's size and the reference mode are used.
  runtime::Options runtime{};
  /// All but the passes are used.
  CompileOptions compile{};
  decltype(runtime::HostOptions::onDeadEnd) onDeadEnd{};
};

/// What sets one row apart.
struct Variant {
  std::string name;
  preset::Collector collector = preset::Collector::None;
  BarrierMode barriers = BarrierMode::Coalesced;
  runtime::HeldPhase phase = runtime::HeldPhase::Idle;
  std::string onlyKind{};  // See preset::Options.
};

struct CodeSize {
  size_t hot = 0;
  size_t total = 0;
};

/// One variant of a workload, set up on a runtime of its own and ready to be called.
class Contender {
 public:
  /// `placement` seeds how far its code and its objects are shifted.
  static absl::StatusOr<std::unique_ptr<Contender>> create(const Workload& workload,
                                                           const Variant& variant,
                                                           uint64_t placement);

  /// Calls the entry at least once, from a compiled loop, and gives the sum of its results. After a
  /// trap, in the setup too, it only gives that trap.
  Outcome run(uint64_t calls);

  /// What a call executes in the module's code, or nothing if it runs too long to be stepped.
  std::optional<InstructionCounts> countInstructions();

  /// Of a function, and of those that it still calls after inlining.
  CodeSize codeSize(FunctionId function) const;

  const runtime::Runtime& runtime() const { return *runtime_; }

 private:
  explicit Contender(std::unique_ptr<runtime::Runtime> runtime);

  absl::Status compile(const Workload& workload, const Variant& variant, size_t padding);
  absl::Status setUp(const runtime::Invocation& invocation, runtime::HeldPhase phase,
                     int32_t padding);

  std::unique_ptr<runtime::Runtime> runtime_;
  std::unique_ptr<GcModel> model_;
  std::shared_ptr<Engine> engine_;
  std::vector<std::unique_ptr<CompiledModule>> codePadding_;
  std::unique_ptr<runtime::NativeProgram> program_;
  FunctionId loop_{};

  runtime::Mutator mutator_;
  runtime::RootScope frameRoots_;
  runtime::Handle heapPadding_;
  std::optional<runtime::KeptValue> setupResult_;
  std::vector<uint64_t> arguments_;  // The loop's: the entry's, then the number of calls.
  std::optional<Trap> trap_;
};

}  // namespace weir::bench
