// Times variants of one workload against each other.
//
// Where code and objects happen to lie can change a short function's time by half, so a race has
// several layouts, and in each the variants are compiled and set up afresh at other addresses. They
// then take turns for some rounds, all making the same calls. A variant's time in a layout is that
// of its best round, which leaves out what the machine did meanwhile, and full collections too.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "tools/optdriver/bench/contender.h"

namespace weir::bench {

struct Effort {
  unsigned layouts;
  unsigned rounds;                 // Fewer if one call is long.
  std::chrono::microseconds turn;  // Of the fastest variant.
};

/// Nanoseconds per call, in each layout.
using Times = std::vector<double>;

struct RaceResult {
  std::vector<Times> times;  // For each variant.
  std::optional<Trap> trap;  // It ended the race.
};

/// Fails with an internal error if the variants' results differ.
absl::StatusOr<RaceResult> race(const Workload& workload, std::span<const Variant> variants,
                                const Effort& effort);

double median(std::vector<double> values);

/// The median of the layouts' ratios, which a drift in the machine's speed does not change.
double ratio(const Times& times, const Times& baseline);

/// For two rows of the same code: the relative difference that three layouts in four stay within.
double spread(const Times& times, const Times& control);

}  // namespace weir::bench
