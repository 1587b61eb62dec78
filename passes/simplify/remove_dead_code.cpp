#include "passes/simplify/remove_dead_code.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/gc_model.h"

namespace weir {

void removeDeadCode(const Module& module, Function& function) {
  IdVector<NodeId, uint8_t> isLive(function.nodeCount());
  llvm::SmallVector<NodeId, 64> pending;
  llvm::SmallVector<NodeId, 64> optional;
  for (const RegionId region : function.regionIds()) {
    for (const NodeId id : function.chain(region)) {
      (module.model().isRequired(function[id]) ? pending : optional).push_back(id);
    }
  }
  while (!pending.empty()) {
    for (const NodeId input : function.inputs(pending.pop_back_val())) {
      if (std::exchange(isLive[input], 1) == 0) pending.push_back(input);
    }
  }

  const auto removeIfDead = [&](NodeId id) {
    if (isLive[id] == 0) function.remove(id);
    return isLive[id] == 0;
  };
  llvm::for_each(optional, removeIfDead);
  for (const RegionId region : function.regionIds()) {
    if (region != Function::kEntry) llvm::erase_if(function[region].phis, removeIfDead);
  }
}

}  // namespace weir
