// Counts executed machine instructions with no hardware counters, by single-stepping the real code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

namespace weir::bench {

/// The address of each instruction that `run` executes, and of a few around it; or nothing if they
/// are more than `limit`, past which it runs at full speed. `run` must not start a thread.
/// Only an x86-64 host can trace.
std::optional<std::vector<const uint8_t*>> traceInstructions(llvm::function_ref<void()> run,
                                                             size_t limit);

struct InstructionCounts {
  double instructions = 0;
  double loads = 0;     // Instructions that read memory, `pop` and `ret` too.
  double stores = 0;    // Instructions that write it, `push` and `call` too.
  double branches = 0;  // Jumps, taken or not, calls and returns.

  void add(const uint8_t* instruction, double weight);
};

}  // namespace weir::bench
