#pragma once

#include <chrono>
#include <functional>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "passes/pass_table.h"

namespace weir {

/// Time spent in each phase of compilation, in the order of their first runs.
class PhaseTimes {
 public:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::string_view phase;
    Clock::duration time;
  };

  /// Charges its lifetime to a phase. Free when `times` is null.
  class Scope {
   public:
    Scope(PhaseTimes* times, std::string_view phase)
        : times_(times),
          phase_(phase),
          start_(times != nullptr ? Clock::now() : Clock::time_point{}) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (times_ != nullptr) times_->add(phase_, Clock::now() - start_);
    }

   private:
    PhaseTimes* times_;
    std::string_view phase_;
    Clock::time_point start_;
  };

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  void add(std::string_view phase, Clock::duration time);

  std::vector<Entry> entries_;
};

struct PipelineOptions {
  PassList passes = defaultPasses(BarrierMode::Coalesced);
  /// Runs the verifier after every pass, the barrier checker and the allocator's checker.
  bool verify = false;
  PhaseTimes* times = nullptr;
  Remarks* remarks = nullptr;
  std::function<void(std::string_view pass, const Module&, const Function&)> afterPass;
};

/// Runs the passes on every function, then whichever lowerings are still needed to reach `least`.
/// Fails only if `verify` finds a fault.
absl::Status runPipeline(Module& module, const PipelineOptions& options,
                         Stage least = Stage::Source);

}  // namespace weir
