// Seeded programs over the whole source IR. Each is well typed and terminates, and its result does
// not depend on what the collector does.
#pragma once

#include <cstdint>
#include <string>

namespace weir::fuzz {

enum class Style : uint8_t {
  /// Every construct, in a mix that changes with the seed, with corner values and a few traps.
  Adversarial,
  /// One function, and a small callee, in the proportions of ordinary code. It never traps.
  Typical,
  /// The same with no heap access, and so no barrier.
  BarrierFree,
};

struct Program {
  /// The declarations, `@body(%root: ref, %seed: i64) -> i64` and what it calls: a module by
  /// itself.
  std::string subject;
  /// `@setup() -> ref` builds the root, `@digest(%root: ref) -> i64` hashes what can be reached
  /// from it, and `@main() -> i64` runs all three.
  std::string harness;

  std::string text() const { return subject + harness; }
};

/// What `@main` passes to `@body`.
inline constexpr uint64_t kBodyArgument = 0x2545'f491'4f6c'dd1d;

/// `size` is roughly the number of instructions in the subject.
Program generateProgram(uint64_t seed, Style style, int size);

}  // namespace weir::fuzz
