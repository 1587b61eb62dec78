// A result is raw if its operation ran in a state that needs the barrier. A raw result may go
// through phis, into its own barrier and, if the model allows, into a test for null. It may not
// outlive a safepoint even for those, as the stack map would then hand it to the collector.
//
// The values that may be raw are found forwards. From each of their uses the search goes back to
// the operation, to learn whether a state that needs the barrier can take that path. A pure node
// has no place yet, so it counts as a use at each pinned node that needs it.
#include <set>

#include <llvm/ADT/STLExtras.h>

#include "passes/check/rules.h"

namespace weir::check {
namespace {

using Step = BackwardSearch::Step;

// Values of Goal::detail. The terms are the value, then the operands of the barrier that takes it.
constexpr uint32_t kUsed = 0;
constexpr uint32_t kFiltered = 1;
constexpr uint32_t kTestedForNull = 2;

class FilteringRule {
 public:
  FilteringRule(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands)
      : graph_(graph),
        function_(graph.function),
        barrier_(barrier),
        search_(graph),
        demandAt_(function_.nodeCount()),
        mayBeRaw_(function_.nodeCount()) {
    for (const Demand& demand : demands) {
      demandAt_[demand.at] = &demand;
      suspect(demand.at);
    }
  }

  Verdict run() {
    for (size_t done = 0; done < suspects_.size();) {
      for (const Values::Use use : graph_.values.usesOf(suspects_[done++])) {
        if (passesOn(use)) suspect(use.user);
      }
    }
    for (const NodeId value : suspects_) {
      for (const Values::Use use : graph_.values.usesOf(value)) {
        if (passesOn(use)) continue;
        if (Verdict verdict = checkUse(value, use)) return verdict;
      }
    }
    return std::nullopt;
  }

 private:
  void suspect(NodeId id) {
    if (std::exchange(mayBeRaw_[id], 1) == 0) suspects_.push_back(id);
  }

  bool passesOn(Values::Use use) const {
    const Node& user = function_[use.user];
    return user.op == Op::Phi ||
           (use.input == 0 && graph_.isAt(user, barrier_.site) && !graph_.is(user, barrier_));
  }

  bool testsForNull(const Node& node) const {
    const auto isNull = [this](NodeId id) { return function_[id].isConstant(0); };
    const bool compares = node.op == Op::Cmp || node.op == Op::Same;
    return node.op == Op::CheckNull || (compares && llvm::any_of(node.in, isNull));
  }

  Verdict checkUse(NodeId value, Values::Use first) {
    Goal goal{{graph_.values.termOf(value)}, kUsed};
    if (first.input == 0 && graph_.is(function_[first.user], barrier_)) {
      const Operands operands = operandsOf(graph_, first.user);
      goal = {{goal.terms[0], operands[0], operands[1]}, kFiltered};
    } else if (barrier_.elisions.onNullTest && testsForNull(function_[first.user])) {
      goal.detail = kTestedForNull;
    }
    std::set<NodeId> seen;
    for (llvm::SmallVector<Values::Use, 8> pending{first}; !pending.empty();) {
      const Values::Use use = pending.pop_back_val();
      const Node& user = function_[use.user];
      Verdict verdict;
      if (user.op == Op::Phi) {
        const Edge edge = function_[user.control].predecessors[use.input];
        verdict = prove(function_[edge.region].last, goal, graph_.states.on(edge));
      } else if (isPinned(user.op)) {
        verdict = prove(use.user, goal, kAnyState);
      } else if (seen.insert(use.user).second) {
        llvm::append_range(pending, graph_.values.usesOf(use.user));
      }
      if (verdict) return verdict;
    }
    return std::nullopt;
  }

  Verdict prove(NodeId at, const Goal& goal, StateSet states) {
    bool hasMetSafepoint = false;
    const std::optional<NodeId> failure =
        search_.findFailure(at, goal, states, [&](NodeId id, Goal& left, StateSet& possible) {
          hasMetSafepoint |= graph_.model.maySafepoint(function_[id]);
          return visit(id, left, possible);
        });
    if (!failure) return std::nullopt;
    if (hasMetSafepoint) {
      return Fault{at, "the result of {cause} lives across a safepoint without {barrier}",
                   *failure};
    }
    if (goal.detail == kFiltered) {
      return Fault{at, "{barrier} does not have the operands of {cause}", *failure};
    }
    return Fault{at, "the result of {cause} is used without {barrier}", *failure};
  }

  Step visit(NodeId id, Goal& goal, StateSet& states) {
    const NodeId value = goal.terms[0].node();
    if (mayBeRaw_[value] == 0) return Step::Proved;
    if (id == value && demandAt_[id] != nullptr) {
      const bool holds =
          (states & statesThatRun(barrier_)) == 0 || goal.detail == kTestedForNull ||
          (goal.detail == kFiltered &&
           graph_.values.areEqual({goal.terms[1], goal.terms[2]}, demandAt_[id]->operands));
      return holds ? Step::Proved : Step::Failed;
    }
    if (graph_.model.maySafepoint(function_[id])) {
      goal = {{goal.terms[0]}, kUsed};
      states = graph_.states.before(id);
    }
    return Step::Continue;
  }

  Graph& graph_;
  const Function& function_;
  const Barrier& barrier_;
  BackwardSearch search_;
  IdVector<NodeId, const Demand*> demandAt_;
  IdVector<NodeId, uint8_t> mayBeRaw_;
  std::vector<NodeId> suspects_;
};

// No test can excuse a `cmp` of two objects, as it may float away from the test.
Verdict findFloatingComparison(const Graph& graph) {
  const Function& function = graph.function;
  const auto isObject = [&](NodeId id) {
    return isReference(function[id].type) && function[id].op != Op::Const;
  };
  for (const NodeId id : function.nodeIds()) {
    const Node& node = function[id];
    if (node.op == Op::Cmp && isObject(node.in[0]) && isObject(node.in[1]) &&
        !graph.values.usesOf(id).empty()) {
      return Fault{id, "a comparison of two objects needs 'same' and {barrier}"};
    }
  }
  return std::nullopt;
}

}  // namespace

Verdict checkFiltering(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands) {
  if (barrier.site == BarrierSite::RefComparison) {
    if (Verdict verdict = findFloatingComparison(graph)) return verdict;
  }
  return FilteringRule(graph, barrier, demands).run();
}

}  // namespace weir::check
