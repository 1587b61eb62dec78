#include "passes/simplify/remove_dead_code.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/gc_model.h"

namespace weir {

void removeDeadCode(const Module& module, Function& function) {
  IdVector<NodeId, bool> isLive(function.nodeCount());
  isLive[NodeId::None] = true;
  PlainVector<NodeId> pending;
  PlainVector<NodeId> optional;
  pending.reserve(function.nodeCount());
  for (const RegionId region : function.regionIds()) {
    for (const NodeId id : function.chain(region)) {
      isLive[id] = module.model().isRequired(function[id]);
      pending.pushIf(isLive[id], id);
      optional.pushIf(!isLive[id], id);
    }
  }
  for (size_t next = 0; next < pending.size(); ++next) {
    function.forEachPaddedInput(pending[next], [&](NodeId input) {
      pending.pushIf(!std::exchange(isLive[input], true), input);
    });
  }

  const auto removeIfDead = [&](NodeId id) {
    if (!isLive[id]) function.remove(id);
    return !isLive[id];
  };
  llvm::for_each(optional, removeIfDead);
  for (const RegionId region : function.regionIds()) {
    if (region != Function::kEntry) llvm::erase_if(function[region].phis, removeIfDead);
  }
}

}  // namespace weir
