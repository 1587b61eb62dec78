#pragma once

#include <cstdint>

#include "ir/analysis/cfg.h"

namespace weir {

constexpr bool isOverflowTest(Op op) { return op >= Op::AddOverflows && op <= Op::UMulOverflows; }

/// Global code motion: a region and a place in it for each pure node that is used. The graph is
/// not changed, and the result depends only on its shape and frequencies, never on node ids.
class Schedule {
 public:
  Schedule(const Function& function, const Cfg& cfg);

  /// In order of execution, the terminator last. Phis and ubiquitous values are left out.
  llvm::ArrayRef<NodeId> nodesIn(RegionId region) const {
    return {nodes_.data() + spans_[region].first, spans_[region].size};
  }
  /// None for a node that is unused or ubiquitous.
  RegionId regionOf(NodeId id) const { return placements_[id].region; }
  uint32_t useCount(NodeId id) const { return placements_[id].uses; }
  size_t size() const { return nodes_.size(); }

 private:
  friend class Scheduler;

  // Slot s is the gap just before the pinned node numbered s, in reverse postorder.
  struct Placement {
    RegionId region = RegionId::None;
    uint32_t earliest = 0;       // The first slot where the value can exist; 0 until visited.
    uint32_t slot = UINT32_MAX;  // Of a floating node.
    uint32_t uses : 29 = 0;
    bool isFloating : 1 = false;
    bool isEager : 1 = false;
    bool feedsOverflowTest : 1 = false;
  };
  struct Span {
    uint32_t first = 0;
    uint32_t size = 0;
  };

  IdVector<NodeId, Placement> placements_;
  IdVector<RegionId, Span> spans_;
  PlainVector<NodeId> nodes_;
};

}  // namespace weir
