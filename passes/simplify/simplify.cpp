#include "passes/simplify/simplify.h"

#include "ir/analysis/cfg.h"
#include "passes/simplify/convert_to_selects.h"
#include "passes/simplify/fold_nodes.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/simplify/remove_redundant_phis.h"

namespace weir {
namespace {

// A round settles all that flows forward. Only a removed edge, or what comes back round a
// loop, needs another, so the bound costs little and keeps the pass linear.
constexpr int kMostRounds = 4;

void removeUnreachable(Function& function, const Cfg& cfg) {
  for (const RegionId region : function.regionIds()) {
    if (!function[region].isRemoved() && !cfg.isReachable(region)) function.removeRegion(region);
  }
}

void mergeStraightLines(Function& function, const Cfg& cfg) {
  for (const RegionId region : cfg.order()) {
    while (function[function[region].last].op == Op::Jump) {
      const Region& next = function[function[region].successors[0].region];
      if (next.predecessors.size() != 1 || !next.phis.empty()) break;
      function.mergeSuccessorInto(region);
    }
  }
}

}  // namespace

void simplify(const Module& module, Function& function) {
  Cfg cfg(function);
  if (cfg.hasLoops()) removeRedundantPhis(function);
  for (int round = 0; round < kMostRounds; ++round) {
    const bool removedEdge = foldNodes(module, function, cfg);
    if (removedEdge) {
      cfg = Cfg(function);
      removeUnreachable(function, cfg);
    }
    const bool removedPhi = cfg.hasLoops() && removeRedundantPhis(function);
    if (!removedEdge && !removedPhi) break;
  }
  function.resolveForwarding();
  removeDeadCode(module, function);
  mergeStraightLines(function, cfg);
  if (function.stage == Stage::Source) convertToSelects(function, cfg);
  function.resolveForwarding();
}

}  // namespace weir
