#include "passes/coalesce/guards.h"

#include "ir/edit/sites.h"
#include "ir/graph/builder.h"
#include "passes/coalesce/state_reads.h"

namespace weir {

Guards::Guards(const Module& module, Function& function) : masks_(function.nodeCount()) {
  bool readsByHand = false;
  const auto isGuarded = [&](const Node& node) {
    readsByHand |= node.op == Op::GcState;
    return allOf(node.op == Op::Barrier, node.guard() == Guard::State);
  };
  for (const NodeId id : findNodes(function, isGuarded))
    add(id, module.model().barrierOf(function[id]).mask);
  if (!readsByHand) return;

  Builder builder(function);
  walkWithCurrentState(module, function, [&](NodeId id, NodeId current) {
    if (function[id].op == Op::GcState) return id;
    if (function[id].op != Op::Branch) return current;
    // A state read before the last safepoint keeps its old value, which no new test can tell.
    if (const Node test = function[function[id].in[0]];
        test.op == Op::GcTest && test.in[0] == current) {
      builder.insertBefore(id);
      const NodeId own = builder.stateTest(test.mask());
      function[id].in[0] = own;
      hasBranches_ = true;
      add(function[own].in[0], test.mask());
    }
    return current;
  });
}

void Guards::add(NodeId id, StateMask mask) {
  masks_.grownTo(id) = mask;
  count_ += mask != 0 ? 1 : 0;
}

}  // namespace weir
