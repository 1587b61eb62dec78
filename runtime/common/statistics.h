#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/common/region_dependencies.h"

namespace weir::runtime {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

inline double milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

/// The first five are a cycle's, in order; each ends the Phase of the same number.
enum class PauseKind : uint8_t {
  StartMarking,
  FinishMarking,
  StartEvacuation,
  StartUpdateRefs,
  FinishUpdateRefs,
  Full,
  Hold,
  Stress,
};
inline constexpr std::array<std::string_view, 8> kPauseNames = {"start-marking",
                                                                "finish-marking",
                                                                "start-evacuation",
                                                                "start-update-refs",
                                                                "finish-update-refs",
                                                                "full",
                                                                "hold",
                                                                "stress"};

/// A pause runs from the request to stop until the threads are released.
struct PauseTimes {
  uint64_t count = 0;
  Duration total{};
  Duration longest{};
};

/// The slow paths that mutators took.
struct MutatorCounts {
  uint64_t polls = 0;
  uint64_t slowAllocations = 0;
  uint64_t satbFlushes = 0;      // Full buffers, and partial ones emptied by a pause or a detach.
  uint64_t satbEntries = 0;      // Entries in those buffers.
  uint64_t satbEntriesKept = 0;  // Those not yet marked, and so passed to the marker.
  uint64_t evacuateCalls = 0;
  uint64_t objectsEvacuated = 0;  // Calls whose copy won.
  uint64_t weakLoads = 0;
};

struct FullCollectionReport {
  Duration marking{};
  Duration planning{};
  Duration compaction{};
  size_t liveBytes = 0;

  /// For each worker, the share of the compaction that it spent moving objects.
  std::vector<double> utilisation;
  size_t shadowFills = 0;
  Duration copyBack{};  // Summed over those fills.

  /// With fillTimes, which has an entry for each destination, enough to replay the compaction.
  RegionDependencies dependencies;
  std::vector<Duration> fillTimes;
};

struct Statistics {
  uint64_t cycles = 0;  // Concurrent cycles that ran to their end.
  uint64_t fullCollections = 0;
  uint64_t objectsEvacuatedByCollector = 0;
  uint64_t objectsPinned = 0;  // Left in place because there was no room for a copy.
  uint64_t weakReferencesCleared = 0;
  uint64_t heapVerifications = 0;
  MutatorCounts mutators;  // Summed over all, attached or gone.
  std::array<PauseTimes, kPauseNames.size()> pauses{};
  FullCollectionReport lastFullCollection;

  size_t heapBytes = 0;
  size_t usedBytes = 0;       // In whole regions.
  size_t sideTableBytes = 0;  // The tables whose size follows the heap's.

  const PauseTimes& pause(PauseKind kind) const { return pauses[static_cast<size_t>(kind)]; }
};

}  // namespace weir::runtime
