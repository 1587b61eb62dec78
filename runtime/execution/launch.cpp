#include "runtime/execution/launch.h"

#include <system_error>
#include <thread>

#include <fmt/core.h>

#include "runtime/execution/kept_value.h"

namespace weir::runtime {
namespace {

absl::Status runOnThreads(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<std::jthread> others;
  try {
    for (unsigned index = 1; index < count; ++index) others.emplace_back(work, index);
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(fmt::format("cannot start a thread: {}", error.what()));
  }
  work(0);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Ending>> launch(Runtime& runtime, Program& program,
                                           const Invocation& invocation) {
  std::optional<KeptValue> shared;
  if (invocation.setup) {
    Mutator mutator(runtime);
    const absl::StatusOr<Outcome> outcome = program.call(mutator, *invocation.setup, {});
    if (!outcome.ok()) return outcome.status();
    if (outcome->trap) return std::vector{endingOf(mutator, program.module(), *outcome)};
    shared.emplace(runtime, program.module()[*invocation.setup].resultType(), outcome->bits);
    // Entered afresh, a held phase covers all that the setup built.
    if (const std::optional<HeldPhase> phase = runtime.options().heldPhase) {
      if (absl::Status status = runtime.holdPhase(*phase); !status.ok()) return status;
    }
  }

  std::vector<absl::StatusOr<Ending>> ends(invocation.threads);
  const absl::Status started = runOnThreads(invocation.threads, [&](unsigned index) {
    Mutator mutator(runtime);
    std::vector<uint64_t> arguments = invocation.arguments;
    if (shared) arguments.insert(arguments.begin(), shared->get());
    const absl::StatusOr<Outcome> outcome = program.call(mutator, invocation.entry, arguments);
    if (outcome.ok()) {
      ends[index] = endingOf(mutator, program.module(), *outcome);
    } else {
      ends[index] = outcome.status();
    }
  });
  if (!started.ok()) return started;

  std::vector<Ending> outcomes;
  for (const absl::StatusOr<Ending>& end : ends) {
    if (!end.ok()) return end.status();
    outcomes.push_back(*end);
  }
  return outcomes;
}

}  // namespace weir::runtime
