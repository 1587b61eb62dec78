#include "ir/analysis/callees.h"

#include <algorithm>
#include <utility>

namespace weir {

std::vector<FunctionId> withCallees(const Module& module, FunctionId root) {
  std::vector<FunctionId> reached = {root};
  IdVector<FunctionId, uint8_t> isReached(module.functions().size());
  isReached[root] = 1;
  for (size_t i = 0; i < reached.size(); ++i) {
    const Function& caller = module[reached[i]];
    for (const NodeId id : caller.nodeIds()) {
      if (infoOf(caller[id].op).subject == Subject::Callee &&
          std::exchange(isReached[caller[id].callee()], 1) == 0) {
        reached.push_back(caller[id].callee());
      }
    }
  }
  std::ranges::sort(reached);
  return reached;
}

}  // namespace weir
