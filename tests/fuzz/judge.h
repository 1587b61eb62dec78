// Compares optimized code with the interpreter on the untouched graph. Everything runs in a child
// process, so a crash or an endless loop is one more verdict.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include "tests/fuzz/choose.h"

namespace weir::fuzz {

enum class Finding : uint8_t {
  Agrees,
  AgreesOnTrap,
  Unusable,  // The reference itself rejected the program, crashed or did not end.
  Mismatch,
  FailedCheck,  // A verifier, or GC stress.
  Crash,
  Timeout,
};

struct Verdict {
  Finding finding;
  size_t configuration;  // The one that failed.
  std::string detail;

  bool agrees() const { return finding <= Finding::AgreesOnTrap; }
};

struct Patience {
  std::chrono::milliseconds reference{10'000};  // Of processor time.
  std::chrono::milliseconds subject{20'000};
  bool silent = false;  // Hides what a crashing child prints.
};

/// Calls `@setup`, `@body` and `@digest`, the last even after a trap, and compares how each ends.
Verdict judge(const std::string& program, std::span<const Configuration> configurations,
              const Patience& patience = {});

/// Whether the untouched graph ends the same in every phase, and under this configuration. If not,
/// a mismatch says nothing about the compiler.
bool ignoresCollector(const std::string& program, const Configuration& configuration);

}  // namespace weir::fuzz
