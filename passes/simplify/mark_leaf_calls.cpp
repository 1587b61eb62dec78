#include "passes/simplify/mark_leaf_calls.h"

#include "ir/analysis/cfg.h"
#include "ir/graph/gc_model.h"

namespace weir {
namespace {

// Nothing polls under a leaf call, and each level can multiply the time spent there by the size of
// the code. Recursion is never marked, as a level needs the one below it.
constexpr int kMostLevels = 2;

bool isLeaf(const GcModel& model, const Function& function) {
  for (const NodeId id : function.nodeIds()) {
    if (model.maySafepoint(function[id])) return false;
  }
  return function.stage >= Stage::Polled || !Cfg(function).hasLoops();
}

}  // namespace

void markLeafCalls(Module& module) {
  if (module.functions().size() == 1) return;
  IdVector<FunctionId, uint8_t> leaves(module.functions().size());
  for (int level = 0; level < kMostLevels; ++level) {
    bool found = false;
    for (const FunctionId id : module.functionIds()) {
      if (leaves[id] != 0 || !isLeaf(module.model(), module[id])) continue;
      leaves[id] = 1;
      found = true;
    }
    if (!found) return;
    for (Function& function : module.functions()) {
      for (const NodeId id : function.nodeIds()) {
        Node& node = function[id];
        if (node.op == Op::Call && !node.catches() && leaves[node.callee()] != 0)
          node.variant = Node::kLeaf;
      }
    }
  }
}

}  // namespace weir
