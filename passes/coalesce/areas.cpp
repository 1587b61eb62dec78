// Which code to version. A region is a candidate if it lies between two guards: one can reach it
// and it can reach one, without a safepoint. So a test comes as late as it can, and a loop with a
// guard is taken whole, with its tests on the way in and on the cold edges after its safepoints.
//
// Outside loops a region without guards must also earn its copy. Taking it in costs a test for each
// arrival that has not passed a guard; leaving it out costs one for each departure that meets one.
#include "passes/coalesce/areas.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/loops.h"
#include "ir/graph/builder.h"

namespace weir {
namespace {

// Copying a short tail is cheaper than jumping to a shared one.
constexpr uint32_t kLongestCopiedTail = 4;
// Outside loops, no more pinned nodes than this are copied to save one test.
constexpr uint32_t kLongestCopiedGap = 48;
// An area's guards must run this much more often than its tests would.
constexpr float kLeastGain = 1.25F;
// A loop may run far more trips than estimated, so only guards that are all but cold stay in it.
constexpr float kLeastGainWithCycle = 0.05F;

class AreaFinder {
 public:
  AreaFinder(const Module& module, const Function& function, const Cfg& cfg, const Guards& guards)
      : model_(module.model()),
        function_(function),
        cfg_(cfg),
        guards_(guards),
        loops_(function, cfg),
        facts_(function.regionCount()) {}

  std::vector<Area> run(llvm::ArrayRef<RegionId> crowded) {
    classify();
    for (const RegionId region : crowded) {
      if (loops_.height(loops_.loopOf(region)) != 1) facts_[region] = {.isExcluded = true};
    }
    flood(&Facts::followsGuard, &Region::successors);
    flood(&Facts::leadsToGuard, &Region::predecessors);
    dropUnearnedRegions();
    flood(&Facts::followsGuard, &Region::successors);
    flood(&Facts::leadsToGuard, &Region::predecessors);
    std::vector<Area> areas = connect();
    for (Area& area : areas) area.gain = gainOf(area);
    std::erase_if(areas, [](const Area& area) {
      return area.gain <= (area.hasCycle ? kLeastGainWithCycle : kLeastGain);
    });
    return areas;
  }

 private:
  using Edges = llvm::SmallVector<Edge, 2> Region::*;
  struct Facts {
    uint32_t guardCount = 0;
    uint32_t area = 0;  // From 1.
    float passedGuard = 0;
    float meetsGuard = 0;
    bool isExcluded = false;
    bool isInGuardedCycle = false;
    bool followsGuard = false;
    bool leadsToGuard = false;

    bool isCandidate() const { return allOf(followsGuard, leadsToGuard); }
  };

  void classify() {
    IdVector<RegionId, uint32_t> lengths(function_.regionCount());
    IdVector<RegionId, RegionId> outermost(function_.regionCount());
    IdVector<RegionId, uint8_t> nestHasGuard(function_.regionCount());
    for (const RegionId header : llvm::reverse(loops_.headers())) {
      const RegionId parent = loops_.parent(header);
      outermost[header] = parent == RegionId::None ? header : outermost[parent];
    }
    for (const RegionId region : cfg_.order()) {
      Facts& facts = facts_[region];
      for (const NodeId id : function_.chain(region)) {
        facts.guardCount += guards_.maskOf(id) != 0 ? 1 : 0;
        facts.isExcluded |= model_.maySafepoint(function_[id]);
        ++lengths[region];
      }
      if (facts.guardCount != 0) nestHasGuard[outermost[loops_.loopOf(region)]] = 1;
    }
    // A cycle with two entries is no natural loop: every region that it spans counts as inside it.
    uint32_t irreducibleUntil = 0;
    for (const RegionId region : cfg_.order()) {
      for (const Edge edge : function_[region].predecessors) {
        if (cfg_.isBackEdge(edge.region, region) && !cfg_.dominates(region, edge.region)) {
          irreducibleUntil = std::max(irreducibleUntil, cfg_.rank(edge.region));
        }
      }
      Facts& facts = facts_[region];
      const RegionId nest = outermost[loops_.loopOf(region)];
      facts.isInGuardedCycle = cfg_.rank(region) <= irreducibleUntil ||
                               (nest != RegionId::None && nestHasGuard[nest] != 0);
      if (facts.guardCount == 0 && !facts.isInGuardedCycle) {
        facts.isExcluded |= nest != RegionId::None || lengths[region] > kLongestCopiedGap;
      }
    }
  }

  void flood(bool Facts::* reached, Edges edges) {
    PlainVector<RegionId> pending;
    for (const RegionId region : cfg_.order()) {
      facts_[region].*reached = facts_[region].guardCount != 0;
      pending.pushIf(facts_[region].*reached, region);
    }
    while (!pending.empty()) {
      for (const Edge edge : function_[pending.pop()].*edges) {
        Facts& facts = facts_[edge.region];
        pending.pushIf(allOf(!facts.isExcluded, !(facts.*reached)), edge.region);
        facts.*reached |= !facts.isExcluded;
      }
    }
  }

  void dropUnearnedRegions() {
    const auto isSettled = [this](RegionId region) {
      return facts_[region].guardCount != 0 || facts_[region].isInGuardedCycle;
    };
    for (const RegionId region : cfg_.order()) {
      if (!facts_[region].isCandidate()) continue;
      float arrivals = 0;
      float guarded = 0;
      for (const Edge edge : function_[region].predecessors) {
        const float flow = function_.edgeFrequency(edge.region, edge.index);
        arrivals += flow;
        guarded += flow * facts_[edge.region].passedGuard;
      }
      facts_[region].passedGuard = isSettled(region) || arrivals == 0 ? 1 : guarded / arrivals;
    }
    for (const RegionId region : llvm::reverse(cfg_.order())) {
      Facts& facts = facts_[region];
      if (!facts.isCandidate()) continue;
      const auto& successors = function_[region].successors;
      for (uint32_t i = 0; i < successors.size(); ++i) {
        facts.meetsGuard += static_cast<float>(function_.edgeProbability(region, i)) *
                            facts_[successors[i].region].meetsGuard;
      }
      if (isSettled(region)) facts.meetsGuard = 1;
      facts.isExcluded = facts.passedGuard + facts.meetsGuard < 1;
    }
  }

  std::vector<Area> connect() {
    std::vector<Area> areas;
    for (const RegionId region : cfg_.order()) {
      if (!facts_[region].isCandidate()) continue;
      if (facts_[region].area == 0) {
        areas.emplace_back();
        claim(region, static_cast<uint32_t>(areas.size()));
      }
      Area& area = areas[facts_[region].area - 1];
      area.regions.push_back(region);
      area.hasNest |= loops_.height(loops_.loopOf(region)) > 1;
      for (const Edge edge : function_[region].predecessors) {
        area.entries.pushIf(!facts_[edge.region].isCandidate(), edge);
        area.hasCycle |= facts_[edge.region].isCandidate() && cfg_.isBackEdge(edge.region, region);
      }
      for (const NodeId id : function_.chain(region)) {
        area.guards.pushIf(guards_.maskOf(id) != 0, id);
        area.mask |= guards_.maskOf(id);
      }
    }
    return areas;
  }

  void claim(RegionId start, uint32_t area) {
    llvm::SmallVector<RegionId, 32> pending{start};
    facts_[start].area = area;
    while (!pending.empty()) {
      const Region& region = function_[pending.pop_back_val()];
      for (const Edges edges : {&Region::predecessors, &Region::successors}) {
        for (const Edge edge : region.*edges) {
          Facts& facts = facts_[edge.region];
          if (facts.isCandidate() && std::exchange(facts.area, area) == 0) {
            pending.push_back(edge.region);
          }
        }
      }
    }
  }

  float gainOf(const Area& area) const {
    float tests = 0;
    float guards = 0;
    for (const Edge entry : area.entries)
      tests += function_.edgeFrequency(entry.region, entry.index);
    for (const NodeId guard : area.guards) guards += function_[function_[guard].control].frequency;
    return tests > 0 ? guards / tests : 0;
  }

  const GcModel& model_;
  const Function& function_;
  const Cfg& cfg_;
  const Guards& guards_;
  Loops loops_;
  IdVector<RegionId, Facts> facts_;
};

/// A run starts with the checks and the load that lead up to its first guard. In the idle version
/// they then meet the access with no branch in between, as they would without barriers.
NodeId startOfRun(const Function& function, NodeId guard) {
  NodeId start = guard;
  for (uint32_t taken = 0; taken < kLongestCopiedTail; ++taken) {
    const Op op = function[function[start].effect].op;
    if (!isCheck(op) && op != Op::Length && op != Op::Load && op != Op::LoadElem) break;
    start = function[start].effect;
  }
  return start;
}

/// The nodes of one region before which to split it, in order.
llvm::SmallVector<NodeId, 8> findCuts(const GcModel& model, const Function& function,
                                      const Guards& guards, RegionId region) {
  llvm::SmallVector<NodeId, 8> cuts;
  NodeId runEnd = NodeId::None;  // Just after the open run's last guard and its access.
  uint32_t gap = 0;
  for (const NodeId id : function.chain(region)) {
    const Node& node = function[id];
    if (guards.maskOf(id) != 0) {
      if (runEnd == NodeId::None || gap > kLongestCopiedGap) {
        if (runEnd != NodeId::None) cuts.push_back(runEnd);
        // The entry has no edge on which to put a test, so it is always cut.
        const NodeId start = startOfRun(function, id);
        if (start != function[region].first || region == Function::kEntry) cuts.push_back(start);
      }
      runEnd = node.next;
      gap = 0;
    } else if (runEnd != NodeId::None && model.maySafepoint(node)) {
      cuts.push_back(gap > kLongestCopiedTail ? runEnd : id);
      runEnd = NodeId::None;
    } else if (++gap == 1 && runEnd == id && isAccess(node.op)) {
      runEnd = node.next;
    }
  }
  if (runEnd != NodeId::None && gap > kLongestCopiedTail) cuts.push_back(runEnd);
  return cuts;
}

}  // namespace

void isolateGuardRuns(const Module& module, Function& function, const Guards& guards) {
  Builder builder(function);
  for (const RegionId region : function.regionIds()) {
    const auto cuts = findCuts(module.model(), function, guards, region);
    for (const NodeId cut : llvm::reverse(cuts)) {
      builder.setLine(function[cut].line);
      builder.appendTo(region);
      builder.jump(function.splitBefore(cut));
    }
  }
}

std::vector<Area> findProfitableAreas(const Module& module, const Function& function,
                                      const Cfg& cfg, const Guards& guards,
                                      llvm::ArrayRef<RegionId> crowded) {
  return AreaFinder(module, function, cfg, guards).run(crowded);
}

}  // namespace weir
