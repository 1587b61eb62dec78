#include "tools/optdriver/totals.h"

#include <fmt/core.h>

#include "weir/preset_abi.h"

namespace weir::optdriver {
namespace {

void print(std::string_view name, uint64_t count) { fmt::print(stderr, "{}: {}\n", name, count); }

}  // namespace

void printCounts(const interp::Counts& counts) {
  print("state-tests", counts.stateTests);
  print("loads", counts.loads);
  print("stores", counts.stores);
  print("branches", counts.branches);
  print("barrier-bodies", counts.barrierBodies);
  print("polls-taken", counts.callsOf(preset::kPoll));
  for (const auto& [entry, calls] : counts.runtimeCalls) print("runtime." + entry, calls);
  for (const auto& [name, runs] : counts.regions) {
    if (name.ends_with(".mid") || name.ends_with(".slow")) print("path." + name, runs);
  }
}

void printStatistics(const runtime::Statistics& statistics) {
  const runtime::MutatorCounts& mutators = statistics.mutators;
  print("cycles", statistics.cycles);
  print("full-collections", statistics.fullCollections);
  print("heap-verifications", statistics.heapVerifications);
  print("polls", mutators.polls);
  print("slow-allocations", mutators.slowAllocations);
  print("satb-flushes", mutators.satbFlushes);
  print("satb-entries", mutators.satbEntries);
  print("evacuate-calls", mutators.evacuateCalls);
  print("evacuated-by-mutators", mutators.objectsEvacuated);
  print("evacuated-by-collector", statistics.objectsEvacuatedByCollector);
  print("weak-loads", mutators.weakLoads);
  print("weak-references-cleared", statistics.weakReferencesCleared);
  print("heap-bytes", statistics.heapBytes);
  print("used-bytes", statistics.usedBytes);
  for (size_t kind = 0; kind < statistics.pauses.size(); ++kind) {
    const runtime::PauseTimes& times = statistics.pauses[kind];
    if (times.count == 0) continue;
    fmt::print(stderr, "pauses.{}: {} (total {:.3f} ms, longest {:.3f} ms)\n",
               runtime::kPauseNames[kind], times.count, runtime::milliseconds(times.total),
               runtime::milliseconds(times.longest));
  }
}

}  // namespace weir::optdriver
