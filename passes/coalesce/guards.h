#pragma once

#include "ir/graph/gc_model.h"

namespace weir {

/// The nodes that test the GC state, and that one test of the union of their masks could settle:
/// guarded barriers, and the `gc.state` of each branch written by hand.
class Guards {
 public:
  /// Gives each branch on the current state a read of its own, just before it.
  Guards(const Module& module, Function& function);

  size_t count() const { return count_; }
  bool hasBranches() const { return hasBranches_; }
  /// 0 for any other node.
  StateMask maskOf(NodeId id) const { return masks_.covers(id) ? masks_[id] : 0; }

 private:
  void add(NodeId id, StateMask mask);

  IdVector<NodeId, StateMask> masks_;
  size_t count_ = 0;
  bool hasBranches_ = false;
};

}  // namespace weir
