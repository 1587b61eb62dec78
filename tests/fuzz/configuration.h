#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/cpu.h"
#include "passes/pass_table.h"
#include "runtime/options.h"

namespace weir::fuzz {

/// One way to compile and run a program. The defaults are the plainest.
struct Configuration {
  preset::Collector collector = preset::Collector::None;
  RefMode refs = RefMode::Unscaled;
  BarrierMode barriers = BarrierMode::Separate;
  runtime::HeldPhase phase = runtime::HeldPhase::Idle;
  std::optional<uint64_t> stressSeed{};  // Overrides the phase.
  backend::Architecture target = backend::kHostArchitecture;
  bool fewRegisters = false;
  /// Interprets the optimized graph, which under stress checks the barriers of every access.
  bool interprets = false;

  bool operator==(const Configuration&) const = default;

  runtime::Options runtimeOptions() const;
  /// The same as options of `optdriver run`.
  std::string flags() const;
  /// Copies that each have one setting plainer.
  std::vector<Configuration> simplifications() const;
};

std::vector<Configuration> chooseConfigurations(uint64_t seed, unsigned count);

}  // namespace weir::fuzz
