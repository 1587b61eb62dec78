// A value counts as live from its definition to its last use in reverse postorder, and to the end
// of any loop around that use which it comes into from outside.
#include "passes/coalesce/hand_overs.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/loops.h"

namespace weir {
namespace {

constexpr int kMostLoopsFollowed = 8;

/// For each value, the rank of the last region where it is live.
IdVector<NodeId, uint32_t> findLastRanks(const Function& function, const Cfg& cfg,
                                         const Schedule& schedule) {
  const Loops loops(function, cfg);
  IdVector<RegionId, uint32_t> loopEnds(function.regionCount());
  for (const RegionId header : loops.headers()) {
    for (const Edge edge : function[header].predecessors)
      loopEnds[header] = std::max(loopEnds[header], cfg.rank(edge.region));
  }
  IdVector<NodeId, uint32_t> lastRanks(function.nodeCount());
  const auto use = [&](NodeId value, RegionId region) {
    const RegionId home = schedule.regionOf(value);
    if (home == region || home == RegionId::None) return;
    uint32_t last = cfg.rank(region);
    int followed = 0;
    for (RegionId loop = loops.loopOf(region);
         cfg.rank(loop) > cfg.rank(home) && last != UINT32_MAX; loop = loops.parent(loop)) {
      last = ++followed > kMostLoopsFollowed ? UINT32_MAX : std::max(last, loopEnds[loop]);
    }
    lastRanks[value] = std::max(lastRanks[value], last);
  };
  for (const RegionId region : cfg.order()) {
    for (const NodeId id : schedule.nodesIn(region)) {
      for (const NodeId input : function.inputs(id)) use(input, region);
    }
    for (const Edge edge : function[region].successors) {
      for (const NodeId phi : function[edge.region].phis)
        use(function.inputs(phi)[edge.index], region);
    }
  }
  return lastRanks;
}

}  // namespace

std::vector<size_t> countHandOvers(const Function& function, const Cfg& cfg,
                                   const Schedule& schedule, llvm::ArrayRef<Area> areas) {
  const IdVector<NodeId, uint32_t> lastRanks = findLastRanks(function, cfg, schedule);
  std::vector<size_t> counts;
  counts.reserve(areas.size());
  for (const Area& area : areas) {
    llvm::SmallVector<uint32_t, 16> entries;
    for (const Edge entry : area.entries) entries.push_back(cfg.rank(entry.region));
    std::ranges::sort(entries);
    size_t& count = counts.emplace_back();
    for (const RegionId region : area.regions) {
      const auto* first = llvm::upper_bound(entries, cfg.rank(region));
      for (const auto values :
           {llvm::ArrayRef<NodeId>(function[region].phis), schedule.nodesIn(region)}) {
        for (const NodeId id : values) {
          if (lastRanks[id] != 0)
            count += std::upper_bound(first, std::as_const(entries).end(), lastRanks[id]) - first;
        }
      }
    }
  }
  return counts;
}

}  // namespace weir
