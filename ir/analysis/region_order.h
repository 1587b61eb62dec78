#pragma once

#include <cstdint>

#include "ir/graph/function.h"

namespace weir {

/// The reachable regions in reverse postorder. The order depends only on the graph's shape.
class RegionOrder {
 public:
  explicit RegionOrder(const Function& function);

  llvm::ArrayRef<RegionId> order() const { return order_; }
  bool isReachable(RegionId region) const {
    return visits_.covers(region) && visits_[region].rank != 0;
  }
  /// The position in order(), from 1.
  uint32_t rank(RegionId region) const { return visits_[region].rank; }
  /// Every cycle has such an edge.
  bool isBackEdge(RegionId from, RegionId to) const { return rank(to) <= rank(from); }
  bool isLoopHeader(RegionId region) const { return visits_[region].isLoopHeader; }
  bool hasLoops() const { return hasLoops_; }

 protected:
  // The depth-first tree. Its regions are numbered from 1.
  uint32_t preorder(RegionId region) const { return visits_[region].preorder; }
  RegionId parent(RegionId region) const { return visits_[region].parent; }

 private:
  struct Visit {
    uint32_t rank = 0;
    uint32_t preorder = 0;
    RegionId parent = RegionId::None;
    bool isLoopHeader = false;
  };

  PlainVector<RegionId, 256> order_;
  IdVector<RegionId, Visit> visits_;
  bool hasLoops_ = false;
};

}  // namespace weir
