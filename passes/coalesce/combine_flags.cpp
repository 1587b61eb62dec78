#include "passes/coalesce/combine_flags.h"

#include "ir/graph/builder.h"
#include "passes/coalesce/state_reads.h"

namespace weir {

void combineFlags(const Module& module, Function& function) {
  bool readsByHand = false;
  for (const NodeId id : function.nodeIds()) {
    Node& node = function[id];
    const bool hasFlag = allOf(node.op == Op::Barrier, node.guard() == Guard::Flag);
    node.variant = static_cast<uint8_t>(hasFlag ? Guard::State : node.guard());
    readsByHand |= anyOf(node.op == Op::GcFlag, node.op == Op::GcState);
  }
  if (!readsByHand) return;

  Builder builder(function);
  walkWithCurrentState(module, function, [&](NodeId id, NodeId current) {
    if (function[id].op == Op::GcState) {
      if (current == NodeId::None) return id;
      function.replace(id, current);
    } else if (function[id].op == Op::GcFlag) {
      builder.insertBefore(id);
      if (current == NodeId::None) current = builder.emit({.op = Op::GcState, .type = Type::I32});
      const Node test{.op = Op::GcTest, .type = Type::Bool, .immediate = function[id].mask()};
      function.replace(id, builder.emit(test, current));
    }
    return current;
  });

  // `marking or evacuation` is now one test.
  function.resolveForwarding();
  for (const NodeId id : function.nodeIds()) {
    if (function[id].op != Op::Or || function[id].type != Type::Bool) continue;
    for (NodeId& input : function.inputs(id)) input = function.resolve(input);
    if (const NodeId folded = builder.refold(id); folded != id) function.replace(id, folded);
  }
}

}  // namespace weir
