#include "passes/simplify/inline_calls.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/edit/inliner.h"
#include "ir/edit/sites.h"
#include "ir/graph/frame_state.h"

namespace weir {
namespace {

// Sizes count nodes, constants included.
constexpr uint32_t kLargestCallee = 96;
constexpr uint32_t kLargestColdCallee = 16;
constexpr float kColdCall = 0.05F;
// A caller grows by at most this, plus its own size.
constexpr uint32_t kFreeGrowth = 400;
constexpr int kDeepestNesting = 3;

bool endsSomewhereIn(Op terminator, const Function& function) {
  for (const RegionId region : function.regionIds()) {
    if (function[function[region].last].op == terminator) return true;
  }
  return false;
}

// The callee's exceptions and traps find their handler by the return address, and its side exits
// can only finish the caller if they know its state.
bool isInlinable(const Node& call, bool hasState, const Function& callee, uint32_t room) {
  return !callee.noInline && callee.stage == Stage::Source && !call.catches() &&
         callee.nodeCount() <= std::min(room, kLargestCallee) &&
         endsSomewhereIn(Op::Return, callee) && (hasState || !endsSomewhereIn(Op::Exit, callee));
}

void inlineCall(const Module& module, Builder& builder, NodeId call) {
  Function& caller = builder.function();
  const Function& callee = module[caller[call].callee()];
  const llvm::SmallVector<NodeId, 8> inputs(caller.inputs(call));
  const llvm::ArrayRef<NodeId> state =
      llvm::ArrayRef(inputs).drop_front(callee.parameterTypes().size());
  const uint32_t firstCopy = caller.nodeCount();
  replaceSite(caller, call,
              inlineBefore(builder, call, callee, llvm::ArrayRef(inputs).drop_back(state.size())));
  for (const NodeId copy : IdRange<NodeId>(firstCopy, caller.nodeCount())) {
    if (stateOperands(module, caller, copy).empty()) continue;
    if (state.empty()) {
      dropState(module, caller, copy);
      continue;
    }
    llvm::SmallVector<NodeId, 16> operands(caller.inputs(copy));
    llvm::append_range(operands, state);
    caller.setInputs(copy, operands);
  }
}

void inlineInto(Module& module, Function& caller) {
  const uint32_t limit = (2 * caller.nodeCount()) + kFreeGrowth;
  Builder builder(caller);
  bool changed = true;
  for (int depth = 0; changed && depth < kDeepestNesting; ++depth) {
    changed = false;
    for (const NodeId call :
         findSitesBackwards(caller, [](const Node& node) { return node.op == Op::Call; })) {
      Function& callee = module[caller[call].callee()];
      const bool hasState = !stateOperands(module, caller, call).empty();
      if (&callee == &caller ||
          !isInlinable(caller[call], hasState, callee, limit - std::min(limit, caller.nodeCount())))
        continue;
      ensureFrequencies(caller);
      if (caller[caller[call].control].frequency < kColdCall &&
          callee.nodeCount() > kLargestColdCallee)
        continue;
      ensureFrequencies(callee);
      inlineCall(module, builder, call);
      changed = true;
    }
  }
  caller.resolveForwarding();
}

}  // namespace

void inlineCalls(Module& module) {
  if (module.functions().size() == 1) return;
  for (Function& function : module.functions()) {
    if (function.stage == Stage::Source) inlineInto(module, function);
  }
  for (Function& function : module.functions()) {
    for (const NodeId id : function.nodeIds()) dropState(module, function, id);
  }
}

}  // namespace weir
