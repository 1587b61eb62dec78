#pragma once

#include "ir/analysis/cfg.h"
#include "ir/graph/gc_model.h"
#include "passes/check/known_states.h"
#include "passes/check/values.h"

namespace weir::check {

/// The function under check, with the analyses that all rules share.
struct Graph {
  Graph(const Module& owner, const Function& checked)
      : module(owner),
        model(owner.model()),
        function(checked),
        cfg(checked),
        states(model, checked, cfg),
        values(checked, cfg) {}

  bool is(const Node& node, const Barrier& barrier) const {
    return node.op == Op::Barrier && &model.barrierOf(node) == &barrier;
  }
  bool isAt(const Node& node, BarrierSite site) const {
    return node.op == Op::Barrier && model.barrierOf(node).site == site;
  }
  /// Whether `node` is the barrier, or the step of a batch that takes its place.
  bool doesWorkOf(const Node& node, const Barrier& barrier) const {
    return is(node, barrier) ||
           (barrier.batching && is(node, model.barriers[barrier.batching->append]));
  }

  /// Whether other code may get to run at `node`: a callee, the runtime, or the caller.
  static bool mayLeave(const Node& node) {
    return isCheck(node.op) || node.isChecked() || isCall(node.op) || node.op == Op::GcCall ||
           leavesFunction(node.op);
  }

  const Module& module;
  const GcModel& model;
  const Function& function;
  const Cfg cfg;
  const KnownStates states;
  Values values;
};

}  // namespace weir::check
