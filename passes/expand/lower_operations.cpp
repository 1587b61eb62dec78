#include "passes/expand/lower_operations.h"

#include <cstddef>

#include "ir/analysis/verifier.h"
#include "ir/edit/inliner.h"
#include "ir/edit/unshare.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/op_set.h"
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

constexpr OpSet kSymbols{Op::FunctionAddress, Op::SymbolAddress, Op::LoadConstant};

// To make one again costs no more than to reload it, so none is kept in a register for a later use.
void unshareSymbols(Function& function) {
  Unsharer unsharer(function);
  for (const NodeId id : function.nodeIds()) {
    bool usesSymbol = false;
    function.forEachPaddedInput(
        id, [&](NodeId input) { usesSymbol |= kSymbols.contains(function[input].op); });
    for (size_t i = 0; usesSymbol && i < function[id].inputCount; ++i) {
      if (kSymbols.contains(function[function.inputs(id)[i]].op)) unsharer.unshare(id, i);
    }
  }
}

constexpr OpSet kLowered = OpSet::where([](Op op) {
  return isGlobalAccess(op) || op == Op::Throw || op == Op::Caught || op == Op::GcFlag ||
         op == Op::Switch || isComposite({.op = op, .type = Type::I32});
});

}  // namespace

void lowerOperations(const Module& module, Function& function) {
  Builder builder(function);
  for (const NodeId id : function.nodeIds()) {
    if (!kLowered.contains(function[id].op)) continue;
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
