#include "ir/analysis/cfg.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

namespace weir {

Cfg::Cfg(const Function& function) : facts_(function.regionCount()) {
  findOrder(function);
  // The iterative algorithm of Cooper, Harvey and Kennedy. Without loops, one round is exact.
  while (refineDominators(function) && hasLoops_) {
  }
  numberDominatorTree();
}

void Cfg::findOrder(const Function& function) {
  struct Visit {
    RegionId region;
    uint32_t remaining;
    bool swapped;
  };
  llvm::SmallVector<Visit, 32> stack;
  order_.reserve(function.regionCount());
  // The successor visited last comes first in the order: the first, unless it is stated unlikely.
  const auto enter = [&](RegionId id) {
    const Region& region = function[id];
    const Node& last = function[region.last];
    const bool swapped =
        last.op == Op::Branch && last.hasStatedProbability() && last.probability() < 0.5;
    facts_[id].rank = 1;
    stack.push_back({id, static_cast<uint32_t>(region.successors.size()), swapped});
  };
  enter(Function::kEntry);
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.remaining == 0) {
      order_.push_back(stack.pop_back_val().region);
      continue;
    }
    const uint32_t successor = --visit.remaining ^ (visit.swapped ? 1 : 0);
    const RegionId next = function[visit.region].successors[successor].region;
    if (facts_[next].rank == 0) enter(next);
  }
  std::ranges::reverse(order_);
  uint32_t position = 0;
  for (const RegionId region : order_) facts_[region].rank = ++position;
}

bool Cfg::refineDominators(const Function& function) {
  bool changed = false;
  // What one walk has passed lies under the result, so the next stops there. Without that, a merge
  // of many exits from one chain would take quadratic time.
  IdVector<RegionId, RegionId> passedFor(function.regionCount());
  for (const RegionId region : order().drop_front()) {
    RegionId common = RegionId::None;
    for (const Edge edge : function[region].predecessors) {
      RegionId other = edge.region;
      if (isBackEdge(other, region)) hasLoops_ = facts_[region].isLoopHeader = true;
      if (other != Function::kEntry && dominator(other) == RegionId::None) continue;
      if (common == RegionId::None) common = other;
      while (common != other && passedFor[other] != region) {
        RegionId& deeper = rank(common) > rank(other) ? common : other;
        passedFor[deeper] = region;
        deeper = dominator(deeper);
      }
    }
    changed |= std::exchange(facts_[region].dominator, common) != common;
  }
  return changed;
}

// Gives each subtree a range of numbers, so that dominance is one comparison.
void Cfg::numberDominatorTree() {
  for (const RegionId region : llvm::reverse(order_)) {
    Facts& facts = facts_[region];
    ++facts.treeSize;
    if (region == Function::kEntry) break;
    Facts& parent = facts_[facts.dominator];
    facts.treeFirst = parent.treeSize + 1;  // Relative to the parent, until the loop below.
    parent.treeSize += facts.treeSize;
  }
  facts_[Function::kEntry].treeFirst = 1;
  for (const RegionId region : order().drop_front()) {
    facts_[region].treeFirst += facts_[dominator(region)].treeFirst;
  }
}

RegionId Cfg::commonDominator(RegionId a, RegionId b) const {
  if (rank(a) > rank(b)) std::swap(a, b);
  while (!dominates(a, b)) a = dominator(a);
  return a;
}

}  // namespace weir
