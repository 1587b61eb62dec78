// An overflow test does the arithmetic that it asks about. If the program wants that result too,
// and only once the branch on the test has been reached, the test's instruction can define it.
#include "backend/shared_arithmetic.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/evaluate.h"

namespace weir::backend {
namespace {

// How many dominators up, or nodes down its own region, an operation looks for its test.
constexpr size_t kFarthestTest = 8;

const Node& testOf(const Function& function, RegionId region) {
  const Node& last = function[function[region].last];
  return function[last.op == Op::Branch ? last.in[0] : NodeId::None];
}

bool computes(const Function& function, const Node& test, const Node& operation) {
  if (isPinned(test.op)) return false;
  const Node& tested = function[test.in[1]];
  if (test.op == Op::SubOverflows && operation.op == Op::Add) {  // Subtraction of a constant.
    const uint64_t negated = 0 - static_cast<uint64_t>(tested.immediate);
    return tested.op == Op::Const && test.in[0] == operation.in[0] &&
           function[operation.in[1]].isConstant(normalize(tested.type, negated));
  }
  const Op wanted = operation.op == Op::Add   ? Op::AddOverflows
                    : operation.op == Op::Sub ? Op::SubOverflows
                                              : Op::MulOverflows;
  return test.op == wanted &&
         (test.in == operation.in || (isCommutative(wanted) && test.in[0] == operation.in[1] &&
                                      test.in[1] == operation.in[0]));
}

}  // namespace

IdVector<RegionId, NodeId> findSharedArithmetic(const Function& function, const Cfg& cfg,
                                                const Schedule& schedule) {
  if (llvm::none_of(cfg.order(),
                    [&](RegionId region) { return isOverflowTest(testOf(function, region).op); })) {
    return {};
  }
  IdVector<RegionId, NodeId> shared(function.regionCount());
  for (const RegionId region : cfg.order()) {
    for (llvm::ArrayRef<NodeId> rest = schedule.nodesIn(region); !rest.empty();) {
      const NodeId id = rest.front();
      rest = rest.drop_front();
      const Node& node = function[id];
      if (node.op != Op::Add && node.op != Op::Sub && node.op != Op::Mul) continue;
      const bool canWait = rest.size() <= kFarthestTest && llvm::none_of(rest, [&](NodeId later) {
                             return llvm::is_contained(function.inputs(later), id);
                           });
      RegionId at = canWait ? region : cfg.dominator(region);
      for (size_t step = 0; step < kFarthestTest && at != RegionId::None; ++step) {
        if (shared[at] == NodeId::None && computes(function, testOf(function, at), node)) {
          shared[at] = id;
          break;
        }
        at = cfg.dominator(at);
      }
    }
  }
  return shared;
}

}  // namespace weir::backend
