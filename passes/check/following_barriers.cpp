// A backward dataflow analysis finds the barriers that are sure to run before any other code can:
// before the next safepoint, call, trap or return. An operation needs one of them on its own slot.
// The sets start empty and grow, so a barrier behind a loop that may not end counts for nothing.
#include <llvm/ADT/STLExtras.h>

#include "passes/check/rules.h"

namespace weir::check {
namespace {

// To forget the farthest loses proofs, but makes none.
constexpr size_t kMostComing = 64;

/// A barrier that is sure to run, if the thread is in one of `states`.
struct Coming {
  Operands operands;
  StateSet states;
};
using ComingList = std::vector<Coming>;  // The nearest is last.

StateSet statesIn(const ComingList& list, const Operands& operands) {
  StateSet states = 0;
  for (const Coming& coming : list) states |= coming.operands == operands ? coming.states : 0;
  return states;
}

class FollowingRule {
 public:
  FollowingRule(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands)
      : graph_(graph),
        function_(graph.function),
        barrier_(barrier),
        search_(graph),
        demandAt_(function_.nodeCount()),
        atStart_(function_.regionCount()) {
    for (const Demand& demand : demands) demandAt_[demand.at] = &demand;
  }

  Verdict run() {
    for (bool grew = true; grew;) {
      grew = false;
      unmet_.clear();
      for (const RegionId region : llvm::reverse(graph_.cfg.order())) grew |= visit(region);
    }
    for (const Unmet& unmet : llvm::reverse(unmet_)) {
      if (!isElided(*unmet.demand, unmet.states)) {
        return Fault{unmet.demand->at, "{barrier} does not follow on every path before {cause}",
                     unmet.stop};
      }
    }
    return std::nullopt;
  }

 private:
  struct Unmet {
    const Demand* demand;
    StateSet states;
    NodeId stop;
  };

  bool isElided(const Demand& demand, StateSet states) {
    const Elisions& rules = barrier_.elisions;
    return (rules.onNull && function_[demand.storedValue].isConstant(0)) ||
           (rules.onFreshObject && isFresh(graph_, search_, demand, states));
  }

  ComingList atEndOf(RegionId region) const {
    llvm::SmallVector<ComingList, 2> onEdges;
    for (const Edge edge : function_[region].successors) {
      for (Coming& coming : onEdges.emplace_back(atStart_[edge.region])) {
        for (Term& term : coming.operands) {
          graph_.values.moveAcross(edge.region, edge.index, term);
          term = graph_.values.identityOf(term);
        }
      }
    }
    ComingList list;
    for (const ComingList& candidates : onEdges) {
      for (const Coming& candidate : candidates) {
        if (llvm::any_of(candidate.operands, [](const Term& term) { return term.isLost; }))
          continue;
        StateSet states = kAnyState;
        for (uint32_t i = 0; i < onEdges.size(); ++i) {
          states &= statesIn(onEdges[i], candidate.operands) | ~graph_.states.on({region, i});
        }
        if ((states & ~statesIn(list, candidate.operands)) != 0)
          list.push_back({candidate.operands, states});
      }
    }
    return list;
  }

  /// Returns whether more is known at the start of the region.
  bool visit(RegionId region) {
    ComingList list = atEndOf(region);
    NodeId stop = function_[region].last;
    for (NodeId id = stop; id != NodeId::None; id = function_[id].effect) {
      const Node& node = function_[id];
      if (demandAt_[id] != nullptr) meet(*demandAt_[id], list, stop);
      if (Graph::mayLeave(node) || graph_.model.maySafepoint(node)) {
        list.clear();
        stop = id;
      }
      for (Coming& coming : list) {
        for (Term& term : coming.operands) graph_.values.moveAbove(id, term);
      }
      if (graph_.is(node, barrier_)) addNearest(operandsOf(graph_, id), list);
    }
    bool grew = false;
    ComingList& known = atStart_[region];
    for (Coming& coming : llvm::reverse(list)) {
      if (known.size() == kMostComing || (coming.states & ~statesIn(known, coming.operands)) == 0)
        continue;
      known.insert(known.begin(), std::move(coming));
      grew = true;
    }
    return grew;
  }

  static void addNearest(const Operands& operands, ComingList& list) {
    llvm::erase_if(list, [&](const Coming& coming) { return coming.operands == operands; });
    if (list.size() >= kMostComing) list.erase(list.begin());
    list.push_back({operands, kAnyState});
  }

  void meet(const Demand& demand, ComingList& list, NodeId stop) {
    StateSet open = graph_.states.before(demand.at) & statesThatRun(barrier_);
    for (Coming& coming : llvm::reverse(list)) {
      if ((open & coming.states) == 0 || !graph_.values.areEqual(coming.operands, demand.operands))
        continue;
      open &= ~coming.states;
      // Unless the last barrier may stand for all, an earlier operation needs one of its own.
      if (barrier_.elisions.repeats != Elisions::Repeats::KeepLast) coming.states = 0;
    }
    if (open != 0) unmet_.push_back({&demand, open, stop});
  }

  Graph& graph_;
  const Function& function_;
  const Barrier& barrier_;
  BackwardSearch search_;
  IdVector<NodeId, const Demand*> demandAt_;
  IdVector<RegionId, ComingList> atStart_;
  std::vector<Unmet> unmet_;
};

}  // namespace

Verdict checkFollowing(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands) {
  return demands.empty() ? std::nullopt : FollowingRule(graph, barrier, demands).run();
}

}  // namespace weir::check
