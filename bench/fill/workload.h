// The fills that are timed, and the timing.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace weir::bench {

/// Starts lie within this many bytes, so that short fills stay in the first-level cache.
inline constexpr uint32_t kWindowBytes = 8192;

/// A sequence of fills, in elements of 2^`sizeShift` bytes from the start of a buffer.
struct Workload {
  unsigned sizeShift;
  std::vector<uint32_t> starts;
  std::vector<uint32_t> counts;

  size_t bufferBytes() const;
};

/// A line of a table. Its figure is the geometric mean over its workloads.
struct Row {
  std::string name;
  std::vector<Workload> workloads;
};

/// Each count from 1 to `most`, over and over.
Row repeatedCounts(std::string name, unsigned sizeShift, uint32_t most);
/// Counts from 1 to `most`, in a sequence too long for a branch predictor to learn.
Row randomCounts(std::string name, unsigned sizeShift, uint32_t most);
Row oneSize(unsigned sizeShift, uint32_t bytes);
/// Byte counts drawn from the `size:probability` pairs, with commas between, on a file's first
/// line.
Row sizesFromFile(const std::string& path);

/// Runs every fill of a workload once.
using Contender = std::function<void(const Workload&)>;

/// Nanoseconds for one fill, by contender: the best of some rounds in which they take turns.
std::vector<double> race(const Row& row, std::span<const Contender> contenders);

}  // namespace weir::bench
