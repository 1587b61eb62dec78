#pragma once

#include <llvm/ADT/DenseMap.h>

#include "ir/analysis/schedule.h"
#include "ir/graph/builder.h"
#include "passes/loops/counted_loop.h"

namespace weir {

/// Builds the tests in front of a fast loop. Each one that fails goes to `failed`; once all have
/// passed, the nodes in settled() need not run in the trips that the fast loop makes.
class LoopGuards {
 public:
  LoopGuards(Builder& builder, const Cfg& cfg, const Loops& loops, const Schedule& schedule,
             const SimpleLoop& loop, const CountedLoop& counted, RegionId failed);

  /// Requires one trip, hoists what is invariant, and tests the first and last value of each index
  /// that is linear.
  void settleChecksAndLoads();
  /// Requires `trips` whole trips. Returns the value that `tested` must stay short of for as many
  /// more to follow.
  NodeId requireTrips(int64_t trips);

  /// Nodes of the loop, each with the value that replaces it, or None for a check.
  llvm::ArrayRef<std::pair<NodeId, NodeId>> settled() const { return settled_; }
  /// The regions that the fast loop can still reach, in reverse postorder.
  llvm::ArrayRef<RegionId> regions() const { return regions_; }
  /// The edge that a region's branch always takes in the fast loop, if that is known.
  std::optional<uint32_t> settledEdge(RegionId region) const;

 private:
  /// A constant times an invariant, or times 1 if that is None.
  struct Scale {
    uint32_t constant;
    NodeId factor = NodeId::None;
  };

  bool isUp() const { return counted_.step > 0; }
  bool isInside(RegionId region) const { return loops_.contains(loop_.header, region); }
  bool isInvariant(NodeId value) const;
  bool isReached(RegionId region) const;
  std::optional<Scale> scaleOf(NodeId value, int depth = 0) const;
  NodeId atEntry(NodeId value);
  void require(Condition condition, NodeId left, NodeId right);
  void requireFirstTrip();
  bool settle(NodeId id);
  bool settleBranch(RegionId region);
  bool settleIndex(Condition condition, NodeId index, NodeId bound);

  Builder& builder_;
  Function& function_;
  const Cfg& cfg_;
  const Loops& loops_;
  const Schedule& schedule_;
  const SimpleLoop& loop_;
  const CountedLoop& counted_;
  RegionId failed_;
  NodeId limit_ = NodeId::None;     // Exclusive.
  NodeId distance_ = NodeId::None;  // From the first tested value to the limit, unsigned.
  llvm::SmallDenseMap<NodeId, NodeId, 16> entryValues_;
  llvm::SmallVector<std::pair<NodeId, NodeId>, 8> settled_;
  llvm::SmallVector<Edge, 4> settledEdges_;
  llvm::SmallVector<RegionId, 8> regions_;
};

}  // namespace weir
