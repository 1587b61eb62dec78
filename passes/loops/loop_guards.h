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

  /// Requires `trips` whole trips. Returns the value that `tested` must stay short of for as many
  /// more to follow.
  NodeId requireTrips(int64_t trips);
  /// Hoists what is invariant, and tests the first and last value of each index that is linear.
  void settleChecksAndLoads();

  /// Nodes of the loop, each with the value that replaces it, None for a check, or the
  /// condition for a branch.
  llvm::ArrayRef<std::pair<NodeId, NodeId>> settled() const { return settled_; }

 private:
  bool isUp() const { return counted_.step > 0; }
  bool isInside(RegionId region) const { return loops_.contains(loop_.header, region); }
  bool isInvariant(NodeId value) const;
  std::optional<int64_t> scaleOf(NodeId value, int depth = 0) const;
  NodeId atEntry(NodeId value);
  void require(Condition condition, NodeId left, NodeId right);
  bool settle(NodeId id);
  bool settleExit(RegionId region);
  bool settleIndex(Condition condition, NodeId index, NodeId bound);

  Builder& builder_;
  Function& function_;
  const Cfg& cfg_;
  const Loops& loops_;
  const Schedule& schedule_;
  const SimpleLoop& loop_;
  const CountedLoop& counted_;
  RegionId failed_;
  NodeId distance_ = NodeId::None;  // From the first tested value to the limit, unsigned.
  llvm::SmallDenseMap<NodeId, NodeId, 16> entryValues_;
  llvm::SmallVector<std::pair<NodeId, NodeId>, 8> settled_;
};

}  // namespace weir
