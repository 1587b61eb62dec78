#include "passes/simplify/inline_calls.h"

#include "ir/analysis/frequencies.h"
#include "ir/edit/inliner.h"
#include "ir/edit/sites.h"

namespace weir {
namespace {

// Sizes count nodes, constants included.
constexpr uint32_t kLargestCallee = 96;
constexpr uint32_t kLargestColdCallee = 16;
constexpr float kColdCall = 0.05F;
// A caller grows by at most this, plus its own size.
constexpr uint32_t kFreeGrowth = 400;
constexpr int kDeepestNesting = 3;

bool returns(const Function& function) {
  for (const RegionId region : function.regionIds()) {
    if (function[function[region].last].op == Op::Return) return true;
  }
  return false;
}

bool isInlinable(const Function& callee, uint32_t room) {
  return !callee.noInline && callee.stage == Stage::Source &&
         callee.nodeCount() <= std::min(room, kLargestCallee) && returns(callee);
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
      if (&callee == &caller || !isInlinable(callee, limit - std::min(limit, caller.nodeCount())))
        continue;
      ensureFrequencies(caller);
      if (caller[caller[call].control].frequency < kColdCall &&
          callee.nodeCount() > kLargestColdCallee)
        continue;
      ensureFrequencies(callee);
      const llvm::SmallVector<NodeId, 8> arguments(caller.inputs(call));
      replaceSite(caller, call, inlineBefore(builder, call, callee, arguments));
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
}

}  // namespace weir
