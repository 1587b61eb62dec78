#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/execution/program.h"

namespace weir::runtime {

struct Invocation {
  FunctionId entry{};
  /// Runs once, with no arguments. Its result is the first argument on every thread.
  std::optional<FunctionId> setup;
  /// The other arguments.
  std::vector<uint64_t> arguments;
  unsigned threads = 1;
};

/// Runs the entry on that many mutators, and waits for them all. The calling thread is the first,
/// and must not be attached. Gives each thread's outcome, or only that of a setup that trapped.
absl::StatusOr<std::vector<Ending>> launch(Runtime& runtime, Program& program,
                                           const Invocation& invocation);

}  // namespace weir::runtime
