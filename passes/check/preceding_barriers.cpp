// From each operation the search goes back until it meets the barrier, or the allocation of a fresh
// object. A safepoint on the way is a fault. What else lies on the way may rule out some proofs:
//
//   the object escapes                     it is not fresh
//   a write barrier, a call or an atomic   an earlier read barrier's result is dead
//   another access                         an earlier barrier is a repeat, which the model must
//   allow
#include <llvm/ADT/STLExtras.h>

#include "ir/graph/range_access.h"
#include "passes/check/backward_search.h"
#include "passes/check/rules.h"

namespace weir::check {
namespace {

using Step = BackwardSearch::Step;

// Bits of Goal::detail.
constexpr uint32_t kNotFresh = 1;
constexpr uint32_t kReadsAreDead = 2;
constexpr uint32_t kIsTaken = 4;

bool resolves(BarrierSite site) {
  return site == BarrierSite::ReadObject || site == BarrierSite::WrittenObject ||
         site == BarrierSite::StoredRef;
}

/// The inputs that `id` may put where other code can find them.
llvm::ArrayRef<NodeId> publishedBy(const Function& function, NodeId id) {
  const Op op = function[id].op;
  const llvm::ArrayRef<NodeId> inputs = function.inputs(id);
  if (isAccess(op)) return inputs.take_back(writesMemory(op) ? 1 : 0);
  if (isChunk(op)) return inputs.take_back(RangeAccess(op).copies ? 0 : 1);
  const bool onlyLooks = op == Op::Barrier || readsHeader(op) || op == Op::Same || isCheck(op);
  return onlyLooks ? llvm::ArrayRef<NodeId>() : inputs;
}

/// The part of each rule that follows the object, in the goal's first term, to its allocation.
Step followObject(Graph& graph, NodeId id, Goal& goal) {
  const Node& node = graph.function[id];
  const NodeId object = goal.terms[0].node();
  if (id == NodeId::None || graph.model.maySafepoint(node)) return Step::Failed;
  const bool mayBeFresh = (goal.detail & kNotFresh) == 0;
  if (id == object && node.op != Op::Barrier) {
    const bool allocates = node.op == Op::Init || node.op == Op::InitArray;
    return allocates && mayBeFresh ? Step::Proved : Step::Failed;
  }
  const auto mayBeObject = [&](NodeId value) {
    return isReference(graph.function[value].type) && graph.values.mayBeNewObject(value, object);
  };
  if (mayBeFresh && llvm::any_of(publishedBy(graph.function, id), mayBeObject))
    goal.detail |= kNotFresh;
  return Step::Continue;
}

class PrecedingRule {
 public:
  PrecedingRule(Graph& graph, const Barrier& barrier)
      : graph_(graph),
        barrier_(barrier),
        mayRepeat_(barrier.elisions.repeats == Elisions::Repeats::KeepFirst),
        search_(graph) {}

  Verdict check(const Demand& demand) {
    const Goal goal{demand.operands, barrier_.elisions.onFreshObject ? 0 : kNotFresh};
    access_ = demand.at;
    killer_ = NodeId::None;
    resultDiedAt_ = NodeId::None;
    const std::optional<NodeId> failure = search_.findFailure(
        demand.at, goal, statesThatRun(barrier_),
        [this](NodeId id, Goal& left, StateSet& states) { return visit(id, left, states); });
    if (!failure) return std::nullopt;
    if (resultDiedAt_ != NodeId::None) {
      return Fault{demand.at, "the result of {barrier} is used after it died at {cause}",
                   resultDiedAt_};
    }
    return Fault{demand.at, "{barrier} is missing on a path from {cause}", *failure};
  }

 private:
  Step visit(NodeId id, Goal& goal, StateSet& states) {
    const Node& node = graph_.function[id];
    if (resolves(barrier_.site)) {
      // A stored null is never resolved, whatever the model says.
      if (goal.terms[0].isZero() &&
          (barrier_.elisions.onNull || barrier_.site == BarrierSite::StoredRef)) {
        return Step::Proved;
      }
      if (node.op == Op::Barrier && id == goal.terms[0].node()) {
        const Barrier& found = graph_.model.barrierOf(node);
        if (serves(found, goal.detail)) states &= ~statesThatRun(found);
      }
      // Any write barrier may copy this object, and so may a callee or another thread.
      if (graph_.isAt(node, BarrierSite::WrittenObject) ||
          (readsMemory(node.op) && writesMemory(node.op))) {
        goal.detail |= kReadsAreDead;
        killer_ = id;
      }
    } else if (graph_.doesWorkOf(node, barrier_) && (goal.detail & kIsTaken) == 0 &&
               graph_.values.areEqual(goal.terms, operandsOf(graph_, id))) {
      return Step::Proved;
    }
    if (!mayRepeat_ && mayTakeBarrier(node)) goal.detail |= kIsTaken;
    return followObject(graph_, id, goal);
  }

  /// A barrier on one field's slot is not that of a store to another field. A batch moves its
  /// appends over such stores.
  bool mayTakeBarrier(const Node& node) const {
    const Node& access = graph_.function[access_];
    const bool isOnSlot =
        barrier_.site == BarrierSite::BeforeRefStore && !barrier_.elisions.coversObject;
    if (isOnSlot && node.op == Op::Store && access.op == Op::Store) {
      return node.field() == access.field();
    }
    return isAccess(node.op) || writesMemory(node.op);
  }

  /// Whether the result of `found` will do. A read barrier's never stands in for a write barrier's.
  bool serves(const Barrier& found, uint32_t detail) {
    if (!resolves(found.site) || (detail & kIsTaken) != 0) return false;
    if (&found != &barrier_ && !mayRepeat_) return false;
    if (found.site == BarrierSite::WrittenObject) return true;
    if (barrier_.site == BarrierSite::WrittenObject) return false;
    if ((detail & kReadsAreDead) != 0) resultDiedAt_ = killer_;
    return (detail & kReadsAreDead) == 0;
  }

  Graph& graph_;
  const Barrier& barrier_;
  bool mayRepeat_;
  BackwardSearch search_;
  NodeId access_ = NodeId::None;
  NodeId killer_ = NodeId::None;  // These two only make the message more exact.
  NodeId resultDiedAt_ = NodeId::None;
};

}  // namespace

Verdict checkPreceding(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands) {
  PrecedingRule rule(graph, barrier);
  for (const Demand& demand : demands) {
    if (Verdict verdict = rule.check(demand)) return verdict;
  }
  return std::nullopt;
}

bool isFresh(Graph& graph, BackwardSearch& search, const Demand& demand, StateSet states) {
  return !search.findFailure(
      demand.at, {{demand.operands[0]}}, states,
      [&](NodeId id, Goal& goal, StateSet& /*states*/) { return followObject(graph, id, goal); });
}

}  // namespace weir::check
