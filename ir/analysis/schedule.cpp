// Click's global code motion, by frequency. A pure node may go anywhere on the dominator path from
// its latest input down to the common dominator of its uses. It goes as low as it can, then climbs
// to colder regions, which takes it out of loops and never onto a hotter path.
//
// Within a region a node waits until just before its first use. The exception is a node that
// consumes a value just produced, such as a sum of loads: waiting would keep every load alive
// until the end, so it is placed eagerly, right behind that value.
#include "ir/analysis/schedule.h"

#include <algorithm>
#include <tuple>

#include <llvm/ADT/STLExtras.h>

#include "ir/branchless.h"

namespace weir {

class Scheduler {
 public:
  Scheduler(Schedule& schedule, const Function& function, const Cfg& cfg)
      : schedule_(schedule),
        placements_(schedule.placements_),
        function_(function),
        cfg_(cfg),
        regions_(function.regionCount()) {}

  void run() {
    floating_.reserve(function_.nodeCount());
    slots_.reserve(function_.nodeCount());
    slots_.push_back({Function::kEntry, NodeId::None});
    for (const RegionId region : cfg_.order()) visitRegion(region);
    for (const NodeId id : floating_) placements_[id].isEager = consumesFreshValue(id);
    for (const NodeId id : llvm::reverse(floating_)) place(id);
    sortBySlot();
  }

 private:
  using Placement = Schedule::Placement;
  // Differences in frequency below this factor are rounding, not structure.
  static constexpr float kTolerance = 1.05F;
  static constexpr uint32_t kMostUsesOfFreshValue = 2;

  struct Slot {
    RegionId region;
    NodeId pinned;
  };
  struct RegionFacts {
    RegionId colder = RegionId::None;  // The nearest dominator with a lower frequency.
    uint32_t firstSlot = 0;
    uint32_t lastSlot = 0;
  };

  uint32_t nextSlot() const { return static_cast<uint32_t>(slots_.size()); }
  bool isColder(RegionId a, RegionId b) const {
    return function_[a].frequency * kTolerance < function_[b].frequency;
  }

  void visitRegion(RegionId region) {
    RegionFacts& facts = regions_[region];
    facts.colder = cfg_.dominator(region);
    while (facts.colder != RegionId::None && !isColder(facts.colder, region)) {
      facts.colder = regions_[facts.colder].colder;
    }
    facts.firstSlot = nextSlot();
    const bool phisAreFresh = region != Function::kEntry && !cfg_.isLoopHeader(region);
    for (const NodeId phi : function_[region].phis) pin(phi, region, nextSlot(), phisAreFresh);
    for (const NodeId id : function_.chain(region)) {
      for (const NodeId input : function_.inputs(id)) visitUse(input, region, nextSlot());
      pin(id, region, nextSlot() + 1, true);
      slots_.push_back({region, id});
    }
    facts.lastSlot = nextSlot() - 1;
    for (const Edge edge : function_[region].successors) {
      for (const NodeId phi : function_[edge.region].phis)
        visitUse(function_.inputs(phi)[edge.index], region, facts.lastSlot);
    }
  }

  void pin(NodeId id, RegionId region, uint32_t earliest, bool isFresh) {
    Placement& placement = placements_[id];
    placement.region = region;
    placement.earliest = earliest;
    placement.isEager = isFresh;
  }

  void visitUse(NodeId id, RegionId region, uint32_t slot) {
    if (countUse(id)) visitFloating(id);
    if (placements_[id].isFloating) noteUse(id, region, slot);
  }

  /// Whether this is the first use of a pure node that needs a place.
  bool countUse(NodeId id) {
    Placement& placement = placements_[id];
    return placement.uses++ + placement.earliest == 0 && !isUbiquitous(function_[id].op);
  }

  /// Appends `id` and the unvisited pure nodes under it to floating_, inputs first.
  void visitFloating(NodeId id) {
    for (uint32_t visited = 0;;) {
      const Node& node = function_[id];
      if (visited < node.inputCount) {
        const NodeId input = node.in[visited++];
        if (countUse(input))
          stack_.push_back({std::exchange(id, input), std::exchange(visited, 0)});
        continue;
      }
      uint32_t earliest = 1;
      for (const NodeId input : node.in) earliest = std::max(earliest, placements_[input].earliest);
      if (isOverflowTest(node.op)) {
        placements_[node.in[0]].feedsOverflowTest = placements_[node.in[1]].feedsOverflowTest =
            true;
      }
      placements_[id].earliest = earliest;
      placements_[id].isFloating = true;
      floating_.push_back(id);
      if (stack_.empty()) return;
      std::tie(id, visited) = stack_.pop();
    }
  }

  void noteUse(NodeId id, RegionId region, uint32_t slot) {
    Placement& placement = placements_[id];
    placement.slot = std::min(placement.slot, slot);
    const RegionId known = choose(placement.region == RegionId::None, region, placement.region);
    placement.region = cfg_.commonDominator(known, region);
  }

  // Back ends fuse a comparison into its user, so moving one gains nothing.
  static bool isComparison(Op op) {
    return anyOf(op == Op::Cmp, op == Op::GcTest, isOverflowTest(op));
  }

  bool consumesFreshValue(NodeId id) const {
    const Node& node = function_[id];
    const auto isFresh = [&](NodeId input) {
      const Placement& source = placements_[input];
      // Arithmetic waits for its overflow test, which can compute it.
      return allOf(source.isEager, !source.feedsOverflowTest,
                   source.earliest == placements_[id].earliest,
                   source.uses <= kMostUsesOfFreshValue);
    };
    // A decode waits for the null check, after which it is cheaper.
    return allOf(!isComparison(node.op), node.op != Op::Decode,
                 anyOf(isFresh(node.in[0]), isFresh(node.in[1]), isFresh(node.in[2])));
  }

  void place(NodeId id) {
    const Node& node = function_[id];
    Placement& placement = placements_[id];
    // A node with no input, such as an address, is as cheap as a constant.
    if (allOf(!isComparison(node.op), node.inputCount != 0)) choosePlace(placement);
    placement.slot = std::min(placement.slot, regions_[placement.region].lastSlot);
    for (const NodeId input : node.in) {
      if (placements_[input].isFloating) noteUse(input, placement.region, placement.slot);
    }
  }

  void choosePlace(Placement& placement) const {
    const RegionId top = slots_[placement.earliest].region;
    for (RegionId colder = regions_[placement.region].colder; cfg_.rank(colder) >= cfg_.rank(top);
         colder = regions_[colder].colder) {
      placement.region = colder;
    }
    const bool isEager = allOf(placement.isEager, !isColder(placement.region, top));
    placement.region = choose(isEager, top, placement.region);
    placement.slot = choose(isEager, placement.earliest, placement.slot);
  }

  // A stable counting sort: floating_ has inputs before users, and each slot's pinned node goes
  // last.
  void sortBySlot() {
    PlainVector<uint32_t> starts(nextSlot() + 1);
    for (const NodeId id : floating_) ++starts[placements_[id].slot + 1];
    for (size_t slot = 2; slot < starts.size(); ++slot) starts[slot] += starts[slot - 1] + 1;
    for (const RegionId region : cfg_.order()) {
      const uint32_t first = starts[regions_[region].firstSlot];
      schedule_.spans_[region] = {first, starts[regions_[region].lastSlot + 1] - first};
    }
    schedule_.nodes_.resize(floating_.size() + slots_.size() - 1);
    for (const NodeId id : floating_) schedule_.nodes_[starts[placements_[id].slot]++] = id;
    for (uint32_t slot = 1; slot < nextSlot(); ++slot)
      schedule_.nodes_[starts[slot]] = slots_[slot].pinned;
  }

  Schedule& schedule_;
  IdVector<NodeId, Placement>& placements_;
  const Function& function_;
  const Cfg& cfg_;
  IdVector<RegionId, RegionFacts> regions_;
  PlainVector<Slot> slots_;
  PlainVector<NodeId> floating_;  // Inputs before their users.
  PlainVector<std::pair<NodeId, uint32_t>> stack_;
};

Schedule::Schedule(const Function& function, const Cfg& cfg)
    : placements_(function.nodeCount()), spans_(function.regionCount()) {
  Scheduler(*this, function, cfg).run();
}

}  // namespace weir
