#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "runtime/common/options.h"
#include "runtime/common/statistics.h"
#include "runtime/heap/heap.h"
#include "runtime/marking/marker.h"
#include "runtime/threads/thread_registry.h"
#include "runtime/threads/worker_pool.h"

namespace weir::runtime {

/// The parts that every kind of collection works on.
class Context {
 public:
  Context(Options chosen, Heap& managed)
      : options(std::move(chosen)), heap(managed), marker(heap, workers) {}

  const Options options;
  Heap& heap;
  ThreadRegistry threads;
  WorkerPool workers;
  Marker marker;

  /// Fewer than the options allow if the heap holds too little to be worth waking them.
  unsigned fullWorkers() const {
    constexpr size_t kRegionsPerWorker = 4;
    return static_cast<unsigned>(
        std::clamp<size_t>(heap.usedRegionCount() / kRegionsPerWorker, 1, options.workers));
  }
  unsigned concurrentWorkers() const { return std::max(1U, fullWorkers() / 2); }

  /// Calls visit(Statistics&) under their lock.
  template <typename Visit>
  auto withStatistics(Visit visit) {
    const std::lock_guard lock(statisticsMutex_);
    return visit(statistics_);
  }

  void count(uint64_t Statistics::* counter, uint64_t amount = 1) {
    withStatistics([&](Statistics& statistics) { statistics.*counter += amount; });
  }

 private:
  std::mutex statisticsMutex_;
  Statistics statistics_;
};

}  // namespace weir::runtime
