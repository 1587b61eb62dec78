// A batch keeps the log's cursor in a value. Three things are proved of it, each by a search back:
//
//   - a step takes the latest cursor, and nothing since could have moved the thread's own;
//   - no more appends lie on a path than its reserve made room for;
//   - an append is committed before anything can read or move the thread's cursor.
#include "passes/check/rules.h"

namespace weir::check {
namespace {

using Step = BackwardSearch::Step;

class BatchRule {
 public:
  BatchRule(const Graph& graph, const Barrier& barrier, const Batching& steps)
      : graph_(graph), steps_(steps), cursors_(graph), commits_(graph) {
    for (const Barrier& other : graph.model.barriers) {
      const Function& body = graph.model.bodies[other.body];
      bool logs = other.kind == barrier.kind;
      for (const NodeId id : body.nodeIds()) logs |= body[id].op == Op::GcCall;
      mayLog_.push_back(logs && other.site != BarrierSite::BatchStep);
    }
  }

  Verdict run() {
    std::vector<NodeId> observers;
    bool appends = false;
    for (const RegionId region : graph_.cfg.order()) {
      for (const NodeId id : graph_.function.chain(region)) {
        const Node& node = graph_.function[id];
        appends |= is(node, steps_.append);
        if (seesThreadCursor(node)) observers.push_back(id);
        if (is(node, steps_.append) || is(node, steps_.reserve) || is(node, steps_.commit)) {
          if (Verdict verdict = checkCursor(id)) return verdict;
        }
      }
    }
    if (!appends) return std::nullopt;
    for (const NodeId id : observers) {
      if (Verdict verdict = checkCommitted(id)) return verdict;
    }
    return std::nullopt;
  }

 private:
  static bool is(const Node& node, uint32_t step) {
    return node.op == Op::Barrier && node.immediate == step;
  }

  bool movesThreadCursor(const Node& node) const {
    return isCall(node.op) || node.op == Op::GcCall || is(node, steps_.reserve) ||
           (node.op == Op::Barrier && mayLog_[node.immediate]);
  }
  bool seesThreadCursor(const Node& node) const {
    return Graph::mayLeave(node) || movesThreadCursor(node) || is(node, steps_.read);
  }

  // Goal::detail counts the appends that need room.
  Verdict checkCursor(NodeId step) {
    const Node& own = graph_.function[step];
    const Goal start{{graph_.values.termOf(own.in[0])}, is(own, steps_.append) ? 1U : 0U};
    bool isStale = false;
    const std::optional<NodeId> failure = cursors_.findFailure(
        step, start, kAnyState, [&](NodeId id, Goal& goal, StateSet& /*states*/) {
          const Node& node = graph_.function[id];
          if (id == NodeId::None || id != goal.terms[0].node()) {
            isStale = id == NodeId::None || is(node, steps_.append) || movesThreadCursor(node);
            return isStale ? Step::Failed : Step::Continue;
          }
          if (is(node, steps_.reserve)) return Step::Proved;
          if (is(node, steps_.read)) return goal.detail == 0 ? Step::Proved : Step::Failed;
          isStale = !is(node, steps_.append);
          if (isStale || goal.detail == steps_.entries) return Step::Failed;
          // An earlier append has had its own cursor checked.
          return goal.detail++ == 0 ? Step::Proved : Step::Continue;
        });
    if (!failure) return std::nullopt;
    return Fault{step,
                 isStale ? "the cursor for {barrier} is out of date after {cause}"
                         : "the batch of {barrier} has no room left on a path from {cause}",
                 *failure};
  }

  Verdict checkCommitted(NodeId observer) {
    const std::optional<NodeId> failure = commits_.findFailure(
        observer, {}, kAnyState, [&](NodeId id, Goal& /*goal*/, StateSet& /*states*/) {
          const Node& node = graph_.function[id];
          if (id == NodeId::None || is(node, steps_.commit)) return Step::Proved;
          return is(node, steps_.append) ? Step::Failed : Step::Continue;
        });
    if (!failure) return std::nullopt;
    return Fault{observer, "the cursor for {barrier} is not committed after {cause}", *failure};
  }

  const Graph& graph_;
  Batching steps_;
  std::vector<bool> mayLog_;  // By barrier. A slow path may flush the log.
  BackwardSearch cursors_;
  BackwardSearch commits_;
};

}  // namespace

Verdict checkBatches(Graph& graph, const Barrier& barrier, const Batching& steps) {
  return BatchRule(graph, barrier, steps).run();
}

}  // namespace weir::check
