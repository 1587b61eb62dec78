#pragma once

#include "ir/analysis/cfg.h"

namespace weir {

/// How often a test of the GC state is taken to find the collector active.
inline constexpr double kActiveProbability = 1.0 / 16;

/// Guesses the probability of each branch that states none, and derives every region's frequency
/// from the probabilities.
void estimateFrequencies(Function& function, const Cfg& cfg);

/// Estimates once. After that the passes carry frequencies along: crossing between versions makes
/// loops irreducible, where a new estimate would be worse than the old one.
inline void ensureFrequencies(Function& function, const Cfg& cfg) {
  if (!function.hasFrequencies) estimateFrequencies(function, cfg);
}
void ensureFrequencies(Function& function);

}  // namespace weir
