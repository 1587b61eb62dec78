#pragma once

#include "ir/analysis/schedule.h"

namespace weir::backend {

/// Where values are known not to be null: after a check, an access or a branch that shows it.
///
/// A decode floats, so it cannot carry this as a flag; it is asked for once the decode has a place.
class NullKnowledge {
 public:
  NullKnowledge(const Function& function, const Cfg& cfg, const Schedule& schedule);

  bool isNonNullAt(NodeId value, NodeId place) const;

 private:
  struct Point {
    RegionId region = RegionId::None;
    uint32_t position = 0;
  };

  NodeId identityOf(NodeId value) const;
  void learn(NodeId value, Point point);
  bool reaches(Point from, Point to) const;

  const Function& function_;
  const Cfg& cfg_;
  IdVector<NodeId, Point> places_;
  IdVector<NodeId, llvm::SmallVector<Point, 1>> proofs_;
};

}  // namespace weir::backend
