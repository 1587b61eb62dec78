// The barrier checker. It takes no hint from the passes: it reads what each operation demands from
// the model's sites, and then looks for a proof in the graph as it stands.
//
// A thread's state word is constant between safepoints, and has only 32 values. So every claim is
// made for a set of those values, and a state test splits that set between its edges. A demand is
// met on a path if no state that runs the barrier can take the path, if the barrier is on it, or if
// one of the model's elisions holds there. docs/barriers.md lists what is proved.
#include "passes/check/check_barriers.h"

#include <string>

#include <fmt/core.h>

#include "passes/check/rules.h"

namespace weir {
namespace check {
namespace {

/// A guard may only go where a test has shown that it would pass.
Verdict checkUnguarded(const Graph& graph, const Barrier& barrier) {
  for (const RegionId region : graph.cfg.order()) {
    for (const NodeId id : graph.function.chain(region)) {
      const Node& node = graph.function[id];
      if (!graph.doesWorkOf(node, barrier)) continue;
      const bool isGuarded = node.guard() != Guard::None && graph.model.barrierOf(node).mask != 0;
      if (!isGuarded && (graph.states.before(id) & ~statesThatRun(barrier)) != 0) {
        return Fault{id, "{barrier} is unguarded, but no test since the last safepoint covers it"};
      }
    }
  }
  return std::nullopt;
}

Verdict checkPlacement(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands) {
  switch (barrier.site) {
    case BarrierSite::ReadObject:
    case BarrierSite::WrittenObject:
    case BarrierSite::StoredRef:
    case BarrierSite::BeforeRefStore:
    case BarrierSite::BeforeRangeLoad:
    case BarrierSite::BeforeRangeStore: return checkPreceding(graph, barrier, demands);
    case BarrierSite::AfterRefStore:
    case BarrierSite::AfterRangeStore: return checkFollowing(graph, barrier, demands);
    case BarrierSite::RefCas:
      // It may retry the swap, so it must run even if nothing uses its result.
      if (Verdict verdict = checkFollowing(graph, barrier, demands)) return verdict;
      [[fallthrough]];
    case BarrierSite::LoadedRef:
    case BarrierSite::LoadedWeakRef:
    case BarrierSite::RefComparison: return checkFiltering(graph, barrier, demands);
    case BarrierSite::BatchStep: break;
  }
  return std::nullopt;
}

std::string describe(const Graph& graph, NodeId id) {
  if (id == NodeId::None) return "the entry";
  const Node& node = graph.function[id];
  std::string name(infoOf(node.op).name);
  if (node.op == Op::Barrier) name += "." + graph.model.barrierOf(node).name;
  if (node.op == Op::GcCall) name += " " + graph.model.entryOf(node).name;
  return fmt::format("'{}' at line {}", name, node.line);
}

}  // namespace
}  // namespace check

absl::Status checkBarriers(const Module& module, const Function& function) {
  using namespace check;
  if (module.model().barriers.empty()) return absl::OkStatus();
  Graph graph(module, function);
  for (const Barrier& barrier : graph.model.barriers) {
    if (barrier.site == BarrierSite::BatchStep) continue;
    Verdict fault = checkUnguarded(graph, barrier);
    if (!fault) fault = checkPlacement(graph, barrier, findDemands(graph, barrier));
    if (!fault && barrier.batching) fault = checkBatches(graph, barrier, *barrier.batching);
    if (!fault) continue;
    return absl::InternalError(fmt::format(
        "barrier check failed in @{}, {}: {}", function.name(), describe(graph, fault->at),
        fmt::format(fmt::runtime(fault->message),
                    fmt::arg("barrier", fmt::format("barrier '{}'", barrier.name)),
                    fmt::arg("cause", describe(graph, fault->cause)))));
  }
  return absl::OkStatus();
}

}  // namespace weir
