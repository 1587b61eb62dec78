#include "passes/expand/lower_operations.h"

#include <cstddef>

#include "ir/analysis/verifier.h"
#include "ir/edit/inliner.h"
#include "ir/graph/gc_model.h"
#include "passes/expand/lower_arithmetic.h"
#include "passes/expand/lower_switch.h"

namespace weir {
namespace {

void lowerGlobalAccess(Builder& builder, NodeId id) {
  const Node node = builder.function()[id];
  builder.insertBefore(id);
  const NodeId address =
      builder.emit({.op = Op::SymbolAddress, .type = Type::Ptr, .immediate = node.immediate});
  if (node.op == Op::StoreGlobal) {
    builder.storeRaw(node.storage, address, 0, node.in[0]);
    builder.function().remove(id);
  } else {
    builder.function().replace(id, builder.loadRaw(node.storage, address, 0));
  }
}

// The exception travels in the thread, so that a call which does not catch pays nothing for it.
void lowerException(const GcModel& model, Builder& builder, NodeId id) {
  Function& function = builder.function();
  const int64_t offset = model.thread.anchor + int64_t{offsetof(FrameAnchor, exception)};
  builder.insertBefore(id);
  if (function[id].op == Op::Throw) {
    const NodeId exception = function[id].in[0];
    return builder.storeRaw(Type::Ref, builder.thread(), offset, exception);
  }
  const NodeId exception = builder.loadRaw(Type::Ref, builder.thread(), offset);
  builder.storeRaw(Type::Ref, builder.thread(), offset, builder.constant(Type::Ref, 0));
  function.replace(id, exception);
}

bool namesSymbol(Op op) {
  return op == Op::FunctionAddress || op == Op::SymbolAddress || op == Op::LoadConstant;
}

// To make one again costs no more than to reload it, so none is kept in a register for a later use.
void unshareSymbols(Function& function) {
  IdVector<NodeId, uint8_t> isUsed(function.nodeCount());
  for (const NodeId id : function.nodeIds()) {
    for (size_t i = 0; i < function[id].inputCount; ++i) {
      const NodeId input = function.inputs(id)[i];
      if (!namesSymbol(function[input].op) || std::exchange(isUsed[input], 1) == 0) continue;
      const NodeId copy = function.addNode(Node(function[input]));
      function.inputs(id)[i] = copy;
    }
  }
}

}  // namespace

void lowerOperations(const Module& module, Function& function) {
  Builder builder(function);
  for (const NodeId id : function.nodeIds()) {
    switch (function[id].op) {
      case Op::LoadGlobal:
      case Op::StoreGlobal: lowerGlobalAccess(builder, id); break;
      case Op::Throw:
      case Op::Caught: lowerException(module.model(), builder, id); break;
      case Op::GcFlag:
        if (module.model().hasFlags(function[id].mask())) break;
        builder.insertBefore(id);
        function.replace(id, builder.stateTest(function[id].mask()));
        break;
      case Op::Switch: lowerSwitch(builder, id); break;
      default:
        if (isComposite(function[id])) lowerArithmetic(builder, id);
    }
  }
  function.resolveForwarding();
  if (module.symbols().size() != 0) unshareSymbols(function);
}

}  // namespace weir
