#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "weir/preset_abi.h"
#include "weir/ref_encoding.h"

namespace weir::runtime {

/// A phase that the collector can stay in, for measuring or testing the barriers of that phase.
enum class HeldPhase : uint8_t { Idle, Marking, Evacuation, UpdateRefs };
inline constexpr std::array<std::string_view, 4> kHeldPhaseNames = {"idle", "marking", "evacuation",
                                                                    "update-refs"};

/// The phase that mutators are in when `wanted` is held. G1 moves objects only within a pause.
constexpr HeldPhase phaseHeldBy(preset::Collector collector, HeldPhase wanted) {
  const bool isMissing = collector == preset::Collector::None ||
                         (collector == preset::Collector::G1 && wanted != HeldPhase::Marking);
  return isMissing ? HeldPhase::Idle : wanted;
}

/// Receives one line of text, with no newline. It may run on any thread, and must not call back
/// into the runtime.
using MessageSink = std::function<void(std::string_view)>;

struct Options {
  preset::Collector collector = preset::Collector::Shenandoah;

  /// In bytes, rounded up to whole regions. Pages are committed when first used.
  size_t heapSize = size_t{256} << 20;

  /// Empty picks unscaled where the heap fits, else shifted, else wide.
  std::optional<RefMode> refMode;

  /// Threads in a full collection; concurrent phases use half. Zero means one for each core.
  unsigned workers = 0;

  bool shadowRegions = true;

  /// Stay in this phase, which Runtime::holdPhase can change. See phaseHeldBy.
  std::optional<HeldPhase> heldPhase;

  /// Advance the collector at safepoints, deterministically, and verify the heap there. An even
  /// seed takes every poll and slow allocation path; an odd seed takes a random subset.
  bool stress = false;
  uint64_t seed = 0;

  /// Gets a line for each pause and collection.
  MessageSink log;

  /// Gets the first fault that stress finds. If it returns, the collector stops for good, since the
  /// heap cannot be trusted. Without it, the fault is printed and the process aborts.
  MessageSink onVerificationFailure;
};

}  // namespace weir::runtime
