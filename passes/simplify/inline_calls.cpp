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
// A callee marked `inline` has these limits only, which keep recursion from running away.
constexpr uint32_t kPreferredGrowth = 16384;
constexpr int kDeepestPreferredNesting = 16;

bool endsSomewhereIn(Op terminator, const Function& function) {
  for (const RegionId region : function.regionIds()) {
    if (function[function[region].last].op == terminator) return true;
  }
  return false;
}

// The callee's exceptions and traps find their handler by the return address, and its side exits
// can only finish the caller if they know its state.
bool isInlinable(const Node& call, bool hasState, const Function& callee) {
  return !callee.noInline && callee.stage == Stage::Source && !call.catches() &&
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
  const uint32_t doubled = 2 * caller.nodeCount();
  const auto isWorthIt = [&](NodeId call, const Function& callee, int depth) {
    const uint32_t size = callee.nodeCount();
    if (callee.prefersInline) return caller.nodeCount() + size <= doubled + kPreferredGrowth;
    if (depth >= kDeepestNesting || size > kLargestCallee ||
        caller.nodeCount() + size > doubled + kFreeGrowth)
      return false;
    ensureFrequencies(caller);
    return size <= kLargestColdCallee || caller[caller[call].control].frequency >= kColdCall;
  };
  Builder builder(caller);
  bool changed = true;
  for (int depth = 0; changed && depth < kDeepestPreferredNesting; ++depth) {
    changed = false;
    for (const NodeId call :
         findSitesBackwards(caller, [](const Node& node) { return node.op == Op::Call; })) {
      Function& callee = module[caller[call].callee()];
      const bool hasState = !stateOperands(module, caller, call).empty();
      if (&callee == &caller || !isWorthIt(call, callee, depth) ||
          !isInlinable(caller[call], hasState, callee))
        continue;
      ensureFrequencies(caller);
      ensureFrequencies(callee);
      inlineCall(module, builder, call);
      changed = true;
    }
  }
  caller.resolveForwarding();
}

void drop(Function& function) {
  Function empty(function.name(), function.parameterTypes().vec(), function.resultType());
  Builder(empty).emit({.op = Op::Unreachable, .line = function.line});
  empty.line = function.line;
  empty.stage = Stage::Expanded;
  empty.isPrivate = empty.isDropped = true;
  function = std::move(empty);
}

}  // namespace

void inlineCalls(Module& module) {
  if (module.functions().size() == 1) return;
  // A private function is worked on only once something that stays is seen to refer to it.
  std::vector<FunctionId> needed;
  IdVector<FunctionId, uint8_t> isNeeded(module.functions().size());
  const auto need = [&](FunctionId id) {
    if (std::exchange(isNeeded[id], 1) == 0) needed.push_back(id);
  };
  for (const FunctionId id : module.functionIds()) {
    if (!module[id].isPrivate) need(id);
  }
  for (size_t next = 0; next < needed.size();) {
    Function& function = module[needed[next++]];
    if (function.stage == Stage::Source) inlineInto(module, function);
    for (const NodeId id : function.nodeIds()) {
      if (infoOf(function[id].op).subject == Subject::Callee) need(function[id].callee());
    }
  }
  for (const FunctionId id : module.functionIds()) {
    if (isNeeded[id] == 0) drop(module[id]);
    for (const NodeId node : module[id].nodeIds()) dropState(module, module[id], node);
  }
}

}  // namespace weir
