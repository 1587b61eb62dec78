#include "ir/analysis/cfg.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "ir/branchless.h"

namespace weir {

Cfg::Cfg(const Function& function) : RegionOrder(function), facts_(function.regionCount()) {
  findDominators(function);
  numberDominatorTree();
}

// The Semi-NCA algorithm of Georgiadis. Unlike iteration, it stays near linear on irreducible
// graphs.
void Cfg::findDominators(const Function& function) {
  // A region of the depth-first tree. It and its fields are known by their numbers in preorder.
  struct Vertex {
    RegionId region;
    uint32_t ancestor;  // A shortcut up the tree.
    uint32_t semidominator;
    uint32_t least;  // The least semidominator on the way to `ancestor`.
  };
  const auto count = static_cast<uint32_t>(order().size());
  PlainVector<Vertex> vertices(count + 1);
  for (const RegionId region : order()) {
    const uint32_t above = preorder(parent(region));
    vertices[preorder(region)] = {region, above, above, above};
  }
  PlainVector<uint32_t> path;
  // The least semidominator on the tree path up from `start`, among the vertices after `current`.
  const auto leastAbove = [&](uint32_t start, uint32_t current) {
    for (uint32_t at = start; vertices[at].ancestor > current; at = vertices[at].ancestor)
      path.push_back(at);
    while (!path.empty()) {
      Vertex& vertex = vertices[path.pop()];
      vertex.least = std::min(vertex.least, vertices[vertex.ancestor].least);
      vertex.ancestor = vertices[vertex.ancestor].ancestor;
    }
    return vertices[start].least;
  };
  // A region with one predecessor has its parent for a semidominator already.
  PlainVector<uint32_t> merges;
  merges.reserve(count);
  for (uint32_t current = count; current > 1; --current)
    merges.pushIf(function[vertices[current].region].predecessors.size() > 1, current);
  for (const uint32_t current : merges) {
    Vertex& vertex = vertices[current];
    for (const Edge edge : function[vertex.region].predecessors) {
      const uint32_t source = preorder(edge.region);
      if (source == 0) continue;
      vertex.semidominator =
          std::min(vertex.semidominator, source <= current ? source : leastAbove(source, current));
    }
    vertex.least = vertex.semidominator;
  }
  facts_[Function::kEntry].shortcut = Function::kEntry;
  for (const Vertex& vertex : llvm::drop_begin(vertices, 2)) {
    const auto isTooLow = [&](RegionId region) { return preorder(region) > vertex.semidominator; };
    const RegionId above = parent(vertex.region);
    setDominator(vertex.region, isTooLow(above) ? dominator(climb(above, isTooLow)) : above);
  }
}

// The shortcuts are Myers's skew-binary jump pointers: two of equal length make one.
void Cfg::setDominator(RegionId region, RegionId dominator) {
  const Facts& parent = facts_[dominator];
  const Facts& next = facts_[parent.shortcut];
  const bool areEqual = parent.depth - next.depth == next.depth - facts_[next.shortcut].depth;
  facts_[region].dominator = dominator;
  facts_[region].shortcut = choose(areEqual, next.shortcut, dominator);
  facts_[region].depth = parent.depth + 1;
}

// Gives each subtree a range of numbers, so that dominance is one comparison.
void Cfg::numberDominatorTree() {
  for (const RegionId region : llvm::reverse(order())) {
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

RegionId Cfg::commonDominatorOfTwo(RegionId a, RegionId b) const {
  if (rank(a) > rank(b)) std::swap(a, b);
  if (dominates(a, b)) return a;
  return dominator(climb(a, [&](RegionId above) { return !dominates(above, b); }));
}

}  // namespace weir
