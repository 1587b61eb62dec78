// The marker algorithm of Braun et al., one value at a time and without recursion. A search walks
// back from each use until it meets a copy. A merge gets a phi only if its predecessors disagree,
// or if the search comes round a loop to it.
//
// Many values that are used far away would each search all the code in between. So long searches
// climb the dominator tree: the way down from a region passes only regions that it dominates, and
// if none of those has a copy, the value is the one at its end.
#include "ir/edit/ssa_repair.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

constexpr size_t kFreeSteps = 4096;
constexpr size_t kStepsPerRegion = 8;

}  // namespace

SsaRepair::SsaRepair(Function& function, const Schedule& schedule)
    : function_(function), schedule_(schedule), facts_(function.nodeCount()), uses_(1) {
  for (const NodeId id : function.nodeIds()) facts_[id].home = schedule.regionOf(id);
}

void SsaRepair::addCopy(Cloner& cloner, RegionId region) {
  const auto add = [&](NodeId original) {
    const NodeId copy = cloner.valueOf(original);
    facts_.grownTo(copy).home = cloner.copyOf(region);
    if (function_[original].type == Type::Void) return;
    Facts& facts = facts_[original];
    variables_.pushIf(facts.original == NodeId::None, original);
    facts.original = facts_[copy].original = original;
    facts_[copy].nextCopy = std::exchange(facts.nextCopy, copy);
  };
  llvm::for_each(function_[region].phis, add);
  llvm::for_each(schedule_.nodesIn(region), add);
}

void SsaRepair::placeNewNodes(uint32_t firstNode, RegionId region) {
  for (const NodeId id : IdRange<NodeId>(firstNode, function_.nodeCount()))
    facts_.grownTo(id).home = region;
}

void SsaRepair::collectUses() {
  for (const NodeId id : function_.nodeIds()) {
    const Node& node = function_[id];
    const RegionId home = choose(node.control != RegionId::None, node.control, facts_[id].home);
    // Few nodes use a copied value from another region.
    bool mayUse = node.op == Op::Phi;
    function_.forEachPaddedInput(id, [&](NodeId input) {
      mayUse |= allOf(facts_[input].original != NodeId::None, facts_[input].home != home);
    });
    if (!allOf(mayUse, home != RegionId::None)) continue;
    const llvm::ArrayRef<NodeId> inputs = function_.inputs(id);
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      const Facts& source = facts_[inputs[i]];
      if (source.original == NodeId::None) continue;
      const RegionId region = node.op == Op::Phi ? function_[home].predecessors[i].region : home;
      if (region == source.home) continue;
      const auto index = static_cast<uint32_t>(uses_.size());
      uses_.push_back({id, i, region, std::exchange(facts_[source.original].firstUse, index)});
    }
  }
}

void SsaRepair::run() {
  facts_.resize(function_.nodeCount());
  reaching_.resize(function_.regionCount());
  collectUses();
  for (const NodeId variable : variables_) {
    if (facts_[variable].firstUse == 0) continue;
    if (!cfg_ && steps_ > kFreeSteps + (kStepsPerRegion * function_.regionCount()))
      cfg_.emplace(function_);
    for (NodeId copy = variable; copy != NodeId::None; copy = facts_[copy].nextCopy) {
      reaching_[facts_[copy].home] = {variable, copy};
    }
    for (uint32_t at = facts_[variable].firstUse; at != 0; at = uses_[at].next) {
      const NodeId value = valueAtEnd(variable, uses_[at].region);
      function_.inputs(uses_[at].user)[uses_[at].input] = value;
    }
  }
}

/// A region above that ends with the same value. None for one that is visited, or must be.
RegionId SsaRepair::sameAbove(NodeId variable, RegionId region) const {
  if (reaching_[region].variable == variable) return RegionId::None;
  if (cfg_ && cfg_->isReachable(region)) {
    const RegionId top = cfg_->climb(region, [&](RegionId above) {
      for (NodeId copy = variable; copy != NodeId::None; copy = facts_[copy].nextCopy) {
        const RegionId home = facts_[copy].home;
        if (home != above && cfg_->dominates(above, home)) return false;
      }
      return true;
    });
    if (top != region) return top;
  }
  const auto& predecessors = function_[region].predecessors;
  return predecessors.size() == 1 ? predecessors[0].region : RegionId::None;
}

/// The first region at or above `region` that is a merge or has been visited.
RegionId SsaRepair::nearestMerge(NodeId variable, RegionId region) {
  for (;; ++steps_) {
    const RegionId above = sameAbove(variable, region);
    if (above == RegionId::None) return region;
    region = above;
  }
}

NodeId SsaRepair::valueAtEnd(NodeId variable, RegionId region) {
  llvm::SmallVector<std::pair<RegionId, uint32_t>, 16> stack;
  const auto visit = [&](RegionId start) {
    const RegionId merge = nearestMerge(variable, start);
    Reaching& reaching = reaching_[merge];
    if (reaching.variable != variable) {
      reaching = {variable, NodeId::None};
      stack.push_back({merge, 0});
      steps_ += function_[merge].predecessors.size();
    } else if (reaching.value == NodeId::None) {
      reaching.value = addPhi(variable, merge);
    }
  };
  visit(region);
  while (!stack.empty()) {
    auto& [merge, visited] = stack.back();
    if (visited < function_[merge].predecessors.size()) {
      visit(function_[merge].predecessors[visited++].region);
    } else {
      settleMerge(variable, stack.pop_back_val().first);
    }
  }
  return settledValue(variable, region);
}

// Remembers the answer along the way, so that a chain of regions is walked once.
NodeId SsaRepair::settledValue(NodeId variable, RegionId region) {
  PlainVector<RegionId, 128> passed;
  for (RegionId above; (above = sameAbove(variable, region)) != RegionId::None; ++steps_)
    passed.push_back(std::exchange(region, above));
  for (const RegionId each : passed) reaching_[each] = reaching_[region];
  return reaching_[region].value;
}

void SsaRepair::settleMerge(NodeId variable, RegionId region) {
  llvm::SmallVector<NodeId, 4> values;
  for (const Edge edge : function_[region].predecessors) {
    values.push_back(settledValue(variable, edge.region));
  }
  NodeId& value = reaching_[region].value;
  if (value == NodeId::None && !values.empty() && llvm::all_equal(values)) {
    value = values[0];
    return;
  }
  if (value == NodeId::None) value = addPhi(variable, region);
  llvm::copy(values, function_.inputs(value).begin());
}

NodeId SsaRepair::addPhi(NodeId variable, RegionId region) {
  const NodeId phi = function_.addPhi(region, function_[variable].type);
  function_[phi].name = function_[variable].name;
  return phi;
}

}  // namespace weir
