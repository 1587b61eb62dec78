#include "tools/common/statistics.h"

#include <fmt/core.h>

namespace weir::tools {

void printCount(std::string_view name, uint64_t count) {
  fmt::print(stderr, "{}: {}\n", name, count);
}

void printStatistics(const runtime::Statistics& statistics) {
  const runtime::MutatorCounts& mutators = statistics.mutators;
  printCount("cycles", statistics.cycles);
  printCount("full-collections", statistics.fullCollections);
  printCount("heap-verifications", statistics.heapVerifications);
  printCount("polls", mutators.polls);
  printCount("slow-allocations", mutators.slowAllocations);
  printCount("satb-flushes", mutators.satbFlushes);
  printCount("satb-entries", mutators.satbEntries);
  printCount("evacuate-calls", mutators.evacuateCalls);
  printCount("evacuated-by-mutators", mutators.objectsEvacuated);
  printCount("evacuated-by-collector", statistics.objectsEvacuatedByCollector);
  printCount("weak-loads", mutators.weakLoads);
  printCount("weak-references-cleared", statistics.weakReferencesCleared);
  printCount("heap-bytes", statistics.heapBytes);
  printCount("used-bytes", statistics.usedBytes);
  for (size_t kind = 0; kind < statistics.pauses.size(); ++kind) {
    const runtime::PauseTimes& times = statistics.pauses[kind];
    if (times.count == 0) continue;
    fmt::print(stderr, "pauses.{}: {} (total {:.3f} ms, longest {:.3f} ms)\n",
               runtime::kPauseNames[kind], times.count, runtime::milliseconds(times.total),
               runtime::milliseconds(times.longest));
  }
}

}  // namespace weir::tools
