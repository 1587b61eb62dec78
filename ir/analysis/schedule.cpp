// Click's global code motion, by frequency. A pure node may go anywhere on the dominator path from
// its latest input down to the common dominator of its uses. It goes as low as it can, then climbs
// to colder regions, which takes it out of loops and never onto a hotter path.
//
// Within a region a node waits until just before its first use. The exception is a node that
// consumes a value just produced, such as a sum of loads: waiting would keep every load alive
// until the end, so it is placed eagerly, right behind that value.
#include "ir/analysis/schedule.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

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
    order_.reserve(function_.nodeCount());
    floating_.reserve(function_.nodeCount());
    slots_.reserve(function_.nodeCount());
    slots_.push_back({Function::kEntry, NodeId::None});
    for (const RegionId region : cfg_.order()) visitRegion(region);
    for (const NodeId id : floating_) placements_[id].isEager = consumesFreshValue(id);
    for (const NodeId id : llvm::reverse(order_)) place(id);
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

  template <typename Visit>
  void forEachEdgeArgument(RegionId region, Visit visit) const {
    for (const Edge edge : function_[region].successors) {
      for (const NodeId phi : function_[edge.region].phis) visit(function_.inputs(phi)[edge.index]);
    }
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
      for (const NodeId input : function_.inputs(id)) visitUse(input);
      if (id == function_[region].last) {
        forEachEdgeArgument(region, [this](NodeId argument) { visitUse(argument); });
      }
      pin(id, region, nextSlot() + 1, true);
      placements_[id].slot = facts.lastSlot = nextSlot();
      slots_.push_back({region, id});
      order_.push_back(id);
    }
  }

  void pin(NodeId id, RegionId region, uint32_t earliest, bool isFresh) {
    Placement& placement = placements_[id];
    placement.region = region;
    placement.earliest = earliest;
    placement.isEager = isFresh;
  }

  /// Counts a use, and appends the unvisited pure nodes under it to order_, inputs first.
  void visitUse(NodeId root) {
    if (!countUse(root)) return;
    stack_.push_back({root, 0});
    while (!stack_.empty()) {
      auto& [id, visited] = stack_.back();
      const Node& node = function_[id];
      if (visited < node.inputCount) {
        const NodeId input = node.in[visited++];
        if (countUse(input)) stack_.push_back({input, 0});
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
      order_.push_back(id);
      floating_.push_back(id);
      stack_.pop_back();
    }
  }

  /// Whether this is the first use of a pure node that needs a place.
  bool countUse(NodeId id) {
    Placement& placement = placements_[id];
    return placement.uses++ == 0 && placement.earliest == 0 && !isUbiquitous(function_[id].op);
  }

  // Back ends fuse a comparison into its user, so moving one gains nothing.
  static bool isComparison(Op op) {
    return op == Op::Cmp || op == Op::GcTest || isOverflowTest(op);
  }

  bool consumesFreshValue(NodeId id) const {
    const Node& node = function_[id];
    // A decode waits for the null check, after which it is cheaper.
    if (isComparison(node.op) || node.op == Op::Decode) return false;
    return llvm::any_of(node.in, [&](NodeId input) {
      const Placement& source = placements_[input];
      // Arithmetic waits for its overflow test, which can compute it.
      return source.isEager && !source.feedsOverflowTest &&
             source.earliest == placements_[id].earliest && source.uses <= kMostUsesOfFreshValue;
    });
  }

  void place(NodeId id) {
    const Node& node = function_[id];
    Placement& placement = placements_[id];
    // A node with no input, such as an address, is as cheap as a constant.
    if (placement.isFloating && !isComparison(node.op) && node.inputCount != 0)
      choosePlace(placement);
    if (placement.slot > regions_[placement.region].lastSlot) {
      placement.slot = regions_[placement.region].lastSlot;
    }
    const auto noteUse = [&](NodeId input) {
      Placement& source = placements_[input];
      if (!source.isFloating) return;
      source.slot = std::min(source.slot, placement.slot);
      source.region = source.region == RegionId::None
                          ? placement.region
                          : cfg_.commonDominator(source.region, placement.region);
    };
    for (const NodeId input : function_.inputs(id)) noteUse(input);
    if (isTerminator(node.op)) forEachEdgeArgument(placement.region, noteUse);
  }

  void choosePlace(Placement& placement) const {
    const RegionId top = slots_[placement.earliest].region;
    for (RegionId colder = regions_[placement.region].colder;
         colder != RegionId::None && cfg_.rank(colder) >= cfg_.rank(top);
         colder = regions_[colder].colder) {
      placement.region = colder;
    }
    if (placement.isEager && !isColder(placement.region, top)) {
      placement.region = top;
      placement.slot = placement.earliest;
    }
  }

  // A stable counting sort: floating_ has inputs before users, and each slot's pinned node goes
  // last.
  void sortBySlot() {
    std::vector<uint32_t> starts(nextSlot() + 1);
    for (const NodeId id : floating_) ++starts[placements_[id].slot + 1];
    for (size_t slot = 2; slot < starts.size(); ++slot) starts[slot] += starts[slot - 1] + 1;
    for (const RegionId region : cfg_.order()) {
      const uint32_t first = starts[regions_[region].firstSlot];
      schedule_.spans_[region] = {first, starts[regions_[region].lastSlot + 1] - first};
    }
    schedule_.nodes_.resize(order_.size());
    for (const NodeId id : floating_) schedule_.nodes_[starts[placements_[id].slot]++] = id;
    for (uint32_t slot = 1; slot < nextSlot(); ++slot)
      schedule_.nodes_[starts[slot]] = slots_[slot].pinned;
  }

  Schedule& schedule_;
  IdVector<NodeId, Placement>& placements_;
  const Function& function_;
  const Cfg& cfg_;
  IdVector<RegionId, RegionFacts> regions_;
  std::vector<Slot> slots_;
  std::vector<NodeId> order_;
  std::vector<NodeId> floating_;  // The pure nodes of order_.
  llvm::SmallVector<std::pair<NodeId, uint32_t>, 32> stack_;
};

Schedule::Schedule(const Function& function, const Cfg& cfg)
    : placements_(function.nodeCount()), spans_(function.regionCount()) {
  Scheduler(*this, function, cfg).run();
}

}  // namespace weir
