#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph/function.h"

namespace weir {

/// The reachable regions in reverse postorder, with their dominators. The order depends only on
/// the graph's shape. Control flow may be irreducible.
class Cfg {
 public:
  explicit Cfg(const Function& function);

  llvm::ArrayRef<RegionId> order() const { return order_; }
  bool isReachable(RegionId region) const {
    return facts_.covers(region) && facts_[region].rank != 0;
  }
  /// The position in order(), from 1.
  uint32_t rank(RegionId region) const { return facts_[region].rank; }
  /// Every cycle has such an edge.
  bool isBackEdge(RegionId from, RegionId to) const { return rank(to) <= rank(from); }
  bool isLoopHeader(RegionId region) const { return facts_[region].isLoopHeader; }
  bool hasLoops() const { return hasLoops_; }

  /// None for the entry.
  RegionId dominator(RegionId region) const { return facts_[region].dominator; }
  bool dominates(RegionId above, RegionId below) const {
    return facts_[below].treeFirst - facts_[above].treeFirst < facts_[above].treeSize;
  }
  RegionId commonDominator(RegionId a, RegionId b) const;
  /// The highest dominator of `region` that `accepts`, or else `region`, in logarithmic time. Above
  /// one that it rejects, it must reject all.
  template <typename Accepts>
  RegionId climb(RegionId region, Accepts accepts) const {
    while (region != Function::kEntry && accepts(dominator(region))) {
      const RegionId far = facts_[region].shortcut;
      region = accepts(far) ? far : dominator(region);
    }
    return region;
  }

 private:
  struct Facts {
    uint32_t rank = 0;
    uint32_t preorder = 0;
    RegionId dominator = RegionId::None;
    RegionId shortcut = RegionId::None;  // A higher dominator.
    uint32_t depth = 0;
    uint32_t treeFirst = 0;
    uint32_t treeSize = 0;
    bool isLoopHeader = false;
  };

  /// A region of the depth-first tree. Its fields are positions in preorder.
  struct Vertex {
    RegionId region;
    uint32_t parent;
    uint32_t ancestor;  // A shortcut up the tree.
    uint32_t semidominator;
    uint32_t least;  // The least semidominator on the way to `ancestor`.
  };

  std::vector<Vertex> findOrder(const Function& function);
  void findDominators(const Function& function, std::vector<Vertex> vertices);
  void setDominator(RegionId region, RegionId dominator);
  void numberDominatorTree();

  std::vector<RegionId> order_;
  IdVector<RegionId, Facts> facts_;
  bool hasLoops_ = false;
};

}  // namespace weir
