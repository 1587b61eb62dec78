#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "bench/gc/object_graphs.h"

namespace weir::bench {

struct Settings {
  Shape shape = Shape::Lists;
  size_t liveBytes = 0;
  unsigned workers = 0;
  unsigned rounds = 0;
};

/// One line of JSON with the best full-collection pause, as FullCollection.java prints it.
void benchmarkFullCollection(const Settings& settings);
/// Compaction with and without shadow regions, where they are needed and where they are not.
void benchmarkShadowRegions(const Settings& settings);
/// A real compaction's dependencies and times, replayed on simulated threads.
void simulateManyWorkers(const Settings& settings);
/// The pauses of concurrent cycles beside a busy mutator.
void benchmarkPauses(const Settings& settings);
/// The cost of flush_satb for each entry.
void benchmarkSatbFilter(const Settings& settings);

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace weir::bench
