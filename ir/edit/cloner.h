#pragma once

#include "ir/analysis/schedule.h"
#include "ir/branchless.h"
#include "ir/graph/builder.h"

namespace weir {

/// Copies regions, from another function or within one. Regions are copied after their dominators.
class Cloner {
 public:
  /// From another function: pure nodes are copied as they are needed.
  Cloner(const Function& source, Builder& builder);
  /// Within one function: the pure nodes scheduled in a region are copied with it, and all other
  /// values stand for themselves.
  Cloner(const Schedule& schedule, Builder& builder);

  void bind(NodeId original, NodeId copy) { values_[original] = copy; }
  void bind(RegionId original, RegionId copy) { regions_[original] = copy; }

  /// None if the region has no copy.
  RegionId copyOf(RegionId region) const { return regions_[region]; }
  NodeId valueOf(NodeId id) {
    const NodeId copy = values_[id];
    if (schedule_ != nullptr) return choose(copy == NodeId::None, id, copy);
    return copy == NodeId::None ? copyPure(id) : copy;
  }

  /// Adds an empty copy of a region, with its phis.
  RegionId addCopy(RegionId region, float frequencyScale);
  /// Copies all but the terminator to the builder's position.
  void copyNodes(RegionId region);
  /// Copies the terminator. The caller adds the edges.
  void copyTerminator(RegionId region) { copyNode(source_[region].last); }
  /// The copies of what an edge passes to its target's phis.
  llvm::SmallVector<NodeId, 8> argumentsOf(RegionId region, uint32_t successor);

 private:
  NodeId copyPure(NodeId id);
  void copyNode(NodeId id);
  NameId copyName(NameId name);

  const Function& source_;
  const Schedule* schedule_ = nullptr;
  Builder& builder_;
  IdVector<NodeId, NodeId> values_;
  IdVector<RegionId, RegionId> regions_;
};

}  // namespace weir
