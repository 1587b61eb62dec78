#include "bench/fill/workload.h"

#include <algorithm>
#include <chrono>
#include <random>

#include <llvm/Support/MemoryBuffer.h>

#include "bench/support.h"

namespace weir::bench {
namespace {

constexpr size_t kRepeatedCalls = 2048;
constexpr size_t kRandomCalls = 1 << 16;
constexpr size_t kBytesPerRound = 8 << 20;
constexpr uint32_t kLargestSize = 1U << 30;
constexpr int kRounds = 9;

Workload draw(unsigned sizeShift, size_t calls,
              const std::function<uint32_t(std::mt19937&)>& count) {
  std::mt19937 random(static_cast<uint32_t>(calls));
  Workload workload{sizeShift};
  for (size_t i = 0; i < calls; ++i) {
    workload.starts.push_back(static_cast<uint32_t>(random() % (kWindowBytes >> sizeShift)));
    workload.counts.push_back(count(random));
  }
  return workload;
}

Workload repeat(unsigned sizeShift, size_t calls, uint32_t count) {
  return draw(sizeShift, calls, [count](std::mt19937& /*random*/) { return count; });
}

}  // namespace

size_t Workload::bufferBytes() const {
  return kWindowBytes + (size_t{std::ranges::max(counts)} << sizeShift);
}

Row repeatedCounts(std::string name, unsigned sizeShift, uint32_t most) {
  Row row{std::move(name)};
  for (uint32_t count = 1; count <= most; ++count) {
    row.workloads.push_back(repeat(sizeShift, kRepeatedCalls, count));
  }
  return row;
}

Row randomCounts(std::string name, unsigned sizeShift, uint32_t most) {
  return {std::move(name),
          {draw(sizeShift, kRandomCalls, std::uniform_int_distribution<uint32_t>(1, most))}};
}

Row oneSize(unsigned sizeShift, uint32_t bytes) {
  const bool isLarge = bytes >= (1U << 20);
  return {fmt::format("{} {}", bytes >> (isLarge ? 20 : 10), isLarge ? "MiB" : "KiB"),
          {repeat(sizeShift, std::clamp<size_t>(kBytesPerRound / bytes, 1, kRepeatedCalls),
                  bytes >> sizeShift)}};
}

Row sizesFromFile(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) fail(fmt::format("cannot read {}: {}", path, file.getError().message()));
  llvm::SmallVector<llvm::StringRef> pairs;
  (*file)->getBuffer().split('\n').first.trim().split(pairs, ',', -1, false);
  std::vector<uint32_t> sizes;
  std::vector<double> weights;
  for (const llvm::StringRef pair : pairs) {
    const auto [size, weight] = pair.split(':');
    if (size.trim().getAsInteger(10, sizes.emplace_back()) || sizes.back() > kLargestSize ||
        weight.trim().getAsDouble(weights.emplace_back()) || !std::isfinite(weights.back()) ||
        weights.back() < 0) {
      fail(fmt::format("{}:1: error: expected size:probability, with at most {} bytes, not '{}'",
                       path, kLargestSize, pair.take_front(40).str()));
    }
  }
  if (std::ranges::none_of(weights, [](double weight) { return weight > 0; })) {
    fail(fmt::format("{}:1: error: no size has a probability", path));
  }
  std::discrete_distribution<size_t> choose(weights.begin(), weights.end());
  return {"sizes from the file",
          {draw(0, kRandomCalls, [&](std::mt19937& random) { return sizes[choose(random)]; })}};
}

std::vector<double> race(const Row& row, std::span<const Contender> contenders) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::vector<double>> best(contenders.size(),
                                        std::vector<double>(row.workloads.size(), HUGE_VAL));
  for (int round = 0; round < kRounds; ++round) {
    for (size_t w = 0; w < row.workloads.size(); ++w) {
      const Workload& workload = row.workloads[w];
      for (size_t c = 0; c < contenders.size(); ++c) {
        contenders[c](workload);  // Each starts with the caches and predictors as it leaves them.
        const Clock::time_point start = Clock::now();
        contenders[c](workload);
        const std::chrono::duration<double, std::nano> time = Clock::now() - start;
        best[c][w] =
            std::min(best[c][w], time.count() / static_cast<double>(workload.counts.size()));
      }
    }
  }
  std::vector<double> means;
  for (const std::vector<double>& times : best) means.push_back(geometricMean(times));
  return means;
}

}  // namespace weir::bench
