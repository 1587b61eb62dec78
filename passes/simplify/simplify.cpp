#include "passes/simplify/simplify.h"

#include "ir/analysis/cfg.h"
#include "passes/simplify/convert_to_selects.h"
#include "passes/simplify/fold_nodes.h"
#include "passes/simplify/join_back_edges.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/simplify/remove_redundant_phis.h"
#include "passes/simplify/thread_jumps.h"

namespace weir {
namespace {

// A round settles all that flows forward. Only what comes back round a loop needs another, so the
// bound costs little and keeps the pass linear.
constexpr int kMostRounds = 4;
constexpr int kMostThreadingRounds = 3;

void removeUnreachable(Function& function, const Cfg& cfg) {
  for (const RegionId region : function.regionIds()) {
    if (!function[region].isRemoved() && !cfg.isReachable(region)) function.removeRegion(region);
  }
}

}  // namespace

void mergeStraightLines(Function& function) {
  const auto continues = [&](RegionId region) {
    if (function[function[region].last].op != Op::Jump) return false;
    const Region& next = function[function[region].successors[0].region];
    return allOf(next.predecessors.size() == 1, next.phis.empty());
  };
  // Only from the head of each line, so that every node moves once.
  for (const RegionId region : function.regionIds()) {
    if (!continues(region)) continue;
    const auto& predecessors = function[region].predecessors;
    if (predecessors.size() == 1 && continues(predecessors[0].region)) continue;
    while (continues(region)) function.mergeSuccessorInto(region);
  }
}

namespace {

/// Gives the order and the dominators of the regions, less those that it has merged away.
Cfg foldAll(const Module& module, Function& function) {
  Cfg cfg(function);
  if (function.stage == Stage::Source && cfg.hasLoops() && joinBackEdges(function, cfg))
    cfg = Cfg(function);
  if (cfg.hasLoops()) removeRedundantPhis(function);
  for (int round = 0; round < kMostRounds; ++round) {
    if (foldNodes(module, function, cfg)) {
      cfg = Cfg(function);
      removeUnreachable(function, cfg);
    }
    if (!cfg.hasLoops() || !removeRedundantPhis(function)) break;
  }
  function.resolveForwarding();
  removeDeadCode(module, function);
  mergeStraightLines(function);
  return cfg;
}

}  // namespace

void simplify(const Module& module, Function& function) {
  const Cfg cfg = foldAll(module, function);
  if (function.stage != Stage::Source) return;
  bool changed = convertToSelects(module, function, cfg);
  mergeStraightLines(function);
  function.resolveForwarding();
  // Again for a predicate that was inlined into another.
  for (int round = 0; round < kMostThreadingRounds; ++round) {
    changed |= threadJumps(function);
    if (!std::exchange(changed, false)) break;
    foldAll(module, function);
  }
}

}  // namespace weir
