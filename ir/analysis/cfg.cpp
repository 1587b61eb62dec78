#include "ir/analysis/cfg.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

namespace weir {

Cfg::Cfg(const Function& function) : facts_(function.regionCount()) {
  findDominators(function, findOrder(function));
  numberDominatorTree();
}

std::vector<Cfg::Vertex> Cfg::findOrder(const Function& function) {
  struct Visit {
    RegionId region;
    uint32_t remaining;
    bool swapped;
  };
  llvm::SmallVector<Visit, 32> stack;
  std::vector<Vertex> vertices;
  vertices.reserve(function.regionCount());
  order_.reserve(function.regionCount());
  // The successor visited last comes first in the order: the first, unless it is stated unlikely.
  const auto enter = [&](RegionId id) {
    const Region& region = function[id];
    const Node& last = function[region.last];
    const bool swapped =
        last.op == Op::Branch && last.hasStatedProbability() && last.probability() < 0.5;
    const auto number = static_cast<uint32_t>(vertices.size());
    const uint32_t parent = stack.empty() ? 0 : facts_[stack.back().region].preorder;
    vertices.push_back({id, parent, parent, parent, number});
    facts_[id].rank = 1;
    facts_[id].preorder = number;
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
  return vertices;
}

// The Semi-NCA algorithm of Georgiadis. Unlike iteration, it stays near linear on irreducible
// graphs.
void Cfg::findDominators(const Function& function, std::vector<Vertex> vertices) {
  llvm::SmallVector<uint32_t, 32> path;
  // The least semidominator on the tree path up from `start`, among the vertices after `current`.
  const auto leastAbove = [&](uint32_t start, uint32_t current) {
    for (uint32_t at = start; vertices[at].ancestor > current; at = vertices[at].ancestor)
      path.push_back(at);
    while (!path.empty()) {
      Vertex& vertex = vertices[path.pop_back_val()];
      vertex.least = std::min(vertex.least, vertices[vertex.ancestor].least);
      vertex.ancestor = vertices[vertex.ancestor].ancestor;
    }
    return vertices[start].least;
  };
  for (auto current = static_cast<uint32_t>(vertices.size()); --current > 0;) {
    Vertex& vertex = vertices[current];
    for (const Edge edge : function[vertex.region].predecessors) {
      if (!isReachable(edge.region)) continue;
      if (isBackEdge(edge.region, vertex.region))
        hasLoops_ = facts_[vertex.region].isLoopHeader = true;
      const uint32_t source = facts_[edge.region].preorder;
      vertex.semidominator =
          std::min(vertex.semidominator, source <= current ? source : leastAbove(source, current));
    }
    vertex.least = vertex.semidominator;
  }
  facts_[Function::kEntry].shortcut = Function::kEntry;
  for (const Vertex& vertex : llvm::drop_begin(vertices)) {
    const auto isTooLow = [&](RegionId region) {
      return facts_[region].preorder > vertex.semidominator;
    };
    const RegionId parent = vertices[vertex.parent].region;
    setDominator(vertex.region, isTooLow(parent) ? dominator(climb(parent, isTooLow)) : parent);
  }
}

// The shortcuts are Myers's skew-binary jump pointers: two of equal length make one.
void Cfg::setDominator(RegionId region, RegionId dominator) {
  const Facts& parent = facts_[dominator];
  const Facts& next = facts_[parent.shortcut];
  const bool areEqual = parent.depth - next.depth == next.depth - facts_[next.shortcut].depth;
  facts_[region].dominator = dominator;
  facts_[region].shortcut = areEqual ? next.shortcut : dominator;
  facts_[region].depth = parent.depth + 1;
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
  if (dominates(a, b)) return a;
  return dominator(climb(a, [&](RegionId above) { return !dominates(above, b); }));
}

}  // namespace weir
