#pragma once

#include <vector>

#include <llvm/ADT/DenseMap.h>

#include "ir/analysis/schedule.h"
#include "ir/graph/gc_model.h"

namespace weir::interp {

/// The interpreter's stack maps: the references, wide or narrow, that a frame will still use.
class LiveReferences {
 public:
  LiveReferences(const GcModel& model, const Function& function, const Cfg& cfg,
                 const Schedule& schedule);

  /// Once the phis have their values, before the first node.
  llvm::ArrayRef<NodeId> atStartOf(RegionId region) const { return atStart_[region]; }
  /// While a call, or another node that may reach a safepoint, runs.
  llvm::ArrayRef<NodeId> across(NodeId id) const { return across_.find(indexOf(id))->second; }

 private:
  IdVector<RegionId, std::vector<NodeId>> atStart_;
  llvm::DenseMap<uint32_t, std::vector<NodeId>> across_;
};

}  // namespace weir::interp
