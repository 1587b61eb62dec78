#pragma once

#include <optional>

#include "ir/edit/cloner.h"

namespace weir {

/// Restores SSA form after regions have been copied within a function: each use of a copied value
/// gets whichever copy reaches it, through new phis where copies meet.
///
/// The copies must have been made without folding, so that each is a node of its own.
class SsaRepair {
 public:
  SsaRepair(Function& function, const Schedule& schedule);

  /// Records the copy that `cloner` made of `region`.
  void addCopy(Cloner& cloner, RegionId region);

  /// Records where the pure nodes built since `firstNode` are used.
  void placeNewNodes(uint32_t firstNode, RegionId region);

  /// Call once all edges are in place. It may leave redundant phis for simplification.
  void run();

 private:
  struct Facts {
    RegionId home = RegionId::None;
    NodeId original = NodeId::None;  // Set for copied nodes and for their copies.
    NodeId nextCopy = NodeId::None;
    uint32_t firstUse = 0;
  };
  struct Use {
    NodeId user;
    uint32_t input;
    RegionId region;
    uint32_t next;
  };
  struct Reaching {
    NodeId variable = NodeId::None;  // The entry is stale unless this is the current one.
    NodeId value = NodeId::None;     // None while the region's predecessors are being visited.
  };

  void collectUses();
  NodeId valueAtEnd(NodeId variable, RegionId region);
  NodeId settledValue(NodeId variable, RegionId region);
  void settleMerge(NodeId variable, RegionId region);
  RegionId sameAbove(NodeId variable, RegionId region) const;
  RegionId nearestMerge(NodeId variable, RegionId region);
  NodeId addPhi(NodeId variable, RegionId region);

  Function& function_;
  const Schedule& schedule_;
  IdVector<NodeId, Facts> facts_;
  PlainVector<NodeId> variables_;
  PlainVector<Use> uses_;
  IdVector<RegionId, Reaching> reaching_;
  std::optional<Cfg> cfg_;  // Once the searches have taken long enough to repay it.
  size_t steps_ = 0;
};

}  // namespace weir
