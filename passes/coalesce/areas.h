#pragma once

#include <vector>

#include "ir/analysis/cfg.h"
#include "passes/coalesce/guards.h"

namespace weir {

/// Connected regions with no safepoint in them, so that the state on entry holds throughout.
struct Area {
  PlainVector<RegionId, 64> regions;  // In reverse postorder.
  PlainVector<Edge, 32> entries;      // Each as its source and the position of the successor there.
  PlainVector<NodeId, 32> guards;
  StateMask mask = 0;
  bool hasCycle = false;
  bool hasNest = false;  // Part of it lies in a loop around another loop.
  float gain = 0;        // Guards run for each entry.
};

/// Splits regions so that each run of guards is apart from the safepoints and the code around it.
void isolateGuardRuns(const Module& module, Function& function, const Guards& guards);

/// The areas where a test on each entry is cheaper than the guards inside. Of the `crowded`
/// regions, only those in innermost loops are considered.
std::vector<Area> findProfitableAreas(const Module& module, const Function& function,
                                      const Cfg& cfg, const Guards& guards,
                                      llvm::ArrayRef<RegionId> crowded = {});

}  // namespace weir
