#include "passes/coalesce/state_reads.h"

#include "ir/graph/gc_model.h"

namespace weir {

void walkWithCurrentState(const Module& module, Function& function,
                          llvm::function_ref<NodeId(NodeId, NodeId)> visit) {
  // A back edge is still None when its header is reached, which is right: every loop polls.
  IdVector<RegionId, NodeId> atEnd(function.regionCount());
  const RegionOrder regions(function);
  for (const RegionId region : regions.order()) {
    const auto& predecessors = function[region].predecessors;
    NodeId current = predecessors.empty() ? NodeId::None : atEnd[predecessors[0].region];
    for (const Edge edge : predecessors) {
      if (atEnd[edge.region] != current) current = NodeId::None;
    }
    for (const NodeId id : function.chain(region)) {
      current = module.model().maySafepoint(function[id]) ? NodeId::None : visit(id, current);
    }
    atEnd[region] = current;
  }
}

}  // namespace weir
