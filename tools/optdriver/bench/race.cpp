#include "tools/optdriver/bench/race.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

namespace weir::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr std::chrono::milliseconds kMostWarmUp{300};
constexpr std::chrono::milliseconds kMostTimeInLayout{500};

/// The contenders of one layout.
class Heat {
 public:
  Heat(std::span<const Variant> variants, std::vector<std::unique_ptr<Contender>> contenders)
      : variants_(variants), contenders_(std::move(contenders)), best_(variants.size()) {}

  const absl::Status& status() const { return status_; }
  const std::optional<Trap>& trap() const { return trap_; }

  /// The calls that fill a turn.
  uint64_t calibrate(Nanoseconds turn) {
    for (uint64_t calls = 1; isRunning(); calls *= 4) {
      forgetTimes();
      playRound(calls);
      const Nanoseconds fastest(std::ranges::min(best_));
      if (fastest > 4 * turn) return 1;
      playRound(calls);
      if (const Nanoseconds call(std::ranges::min(best_)); call * calls * 4 > turn) {
        return static_cast<uint64_t>(std::ceil(turn / call));
      }
    }
    return 1;
  }

  /// Each contender's best time for a call.
  std::vector<double> measure(uint64_t calls, unsigned rounds) {
    forgetTimes();
    const Clock::time_point start = Clock::now();
    warmUp(calls, start + kMostWarmUp);
    for (unsigned round = 0; round < rounds && Clock::now() < start + kMostTimeInLayout; ++round) {
      playRound(calls);
    }
    return best_;
  }

 private:
  bool isRunning() const { return status_.ok() && !trap_; }
  void forgetTimes() { std::ranges::fill(best_, std::numeric_limits<double>::infinity()); }

  // Code that allocates takes page faults until it has been through its heap once.
  void warmUp(uint64_t calls, Clock::time_point deadline) {
    const auto usedBytes = [this] {
      size_t bytes = 0;
      for (const auto& contender : contenders_) {
        const runtime::Statistics statistics = contender->runtime().statistics();
        if (statistics.fullCollections == 0) bytes += statistics.usedBytes;
      }
      return bytes;
    };
    size_t before = 0;
    do {
      before = usedBytes();
      playRound(calls);
    } while (usedBytes() != before && Clock::now() < deadline);
  }

  void playRound(uint64_t calls) {
    const size_t count = contenders_.size();
    const size_t leader = roundsPlayed_++ % count;
    uint64_t expected = 0;
    for (size_t turn = 0; turn < count && isRunning(); ++turn) {
      const size_t index = (leader + turn) % count;
      const Clock::time_point start = Clock::now();
      const Outcome outcome = contenders_[index]->run(calls);
      const Nanoseconds time = Clock::now() - start;
      best_[index] = std::min(best_[index], time.count() / static_cast<double>(calls));
      trap_ = outcome.trap;
      if (turn == 0) expected = outcome.bits;
      if (!trap_ && outcome.bits != expected) {
        status_ = absl::InternalError(fmt::format("rows '{}' and '{}' give different results",
                                                  variants_[leader].name, variants_[index].name));
      }
    }
  }

  std::span<const Variant> variants_;
  std::vector<std::unique_ptr<Contender>> contenders_;
  std::vector<double> best_;
  size_t roundsPlayed_ = 0;
  absl::Status status_;
  std::optional<Trap> trap_;
};

std::vector<double> ratios(const Times& times, const Times& baseline) {
  std::vector<double> result(times.size());
  std::ranges::transform(times, baseline, result.begin(), std::divides());
  return result;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(rank);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   rank - std::floor(rank));
}

}  // namespace

absl::StatusOr<RaceResult> race(const Workload& workload, std::span<const Variant> variants,
                                const Effort& effort) {
  RaceResult result{.times = std::vector<Times>(variants.size())};
  uint64_t placement = 0;
  uint64_t calls = 0;
  for (unsigned layout = 0; layout < effort.layouts && !result.trap; ++layout) {
    std::vector<std::unique_ptr<Contender>> contenders;
    for (const Variant& variant : variants) {
      auto contender = Contender::create(workload, variant, ++placement);
      if (!contender.ok()) return contender.status();
      contenders.push_back(*std::move(contender));
    }
    Heat heat(variants, std::move(contenders));
    if (layout == 0) calls = heat.calibrate(effort.turn);
    const std::vector<double> best = heat.measure(calls, effort.rounds);
    if (!heat.status().ok()) return heat.status();
    result.trap = heat.trap();
    for (size_t i = 0; i < best.size(); ++i) result.times[i].push_back(best[i]);
  }
  return result;
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double ratio(const Times& times, const Times& baseline) { return median(ratios(times, baseline)); }

double spread(const Times& times, const Times& control) {
  std::vector<double> differences = ratios(times, control);
  for (double& difference : differences) difference = std::abs(difference - 1);
  return quantile(std::move(differences), 0.75);
}

}  // namespace weir::bench
