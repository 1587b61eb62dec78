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
  // From here on, `parent` is the immediate dominator.
  for (Vertex& vertex : llvm::drop_begin(vertices)) {
    while (vertex.parent > vertex.semidominator) vertex.parent = vertices[vertex.parent].parent;
    facts_[vertex.region].dominator = vertices[vertex.parent].region;
  }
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
