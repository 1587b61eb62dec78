#pragma once

#include <map>
#include <optional>
#include <utility>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "passes/check/graph.h"

namespace weir::check {

/// What is left to prove on a path, in terms of the values at the point reached.
struct Goal {
  Operands terms;
  uint32_t detail = 0;  // The rule's own.
  auto operator<=>(const Goal&) const = default;
};

/// Proves a goal on every path to a node, by walking those paths backwards. It renames the goal's
/// terms through phis and barriers, and drops the states that cannot take an edge.
///
/// A goal that was met at a node before is not followed again. That makes the result the greatest
/// fixed point on any control flow, and lets later proofs stop where earlier ones began. So one
/// search serves one rule, and is of no use after a failure.
class BackwardSearch {
 public:
  enum class Step : uint8_t { Continue, Proved, Failed };
  /// Sees each pinned node on the way, then None at the entry. It may change what is left.
  using Rule = llvm::function_ref<Step(NodeId, Goal&, StateSet&)>;

  explicit BackwardSearch(const Graph& graph)
      : graph_(graph), isStart_(graph.function.nodeCount()) {}

  /// Where some path fails, with None for the entry. Empty if the goal holds just before `at`.
  std::optional<NodeId> findFailure(NodeId at, Goal goal, StateSet states, Rule rule);

 private:
  struct Path {
    RegionId region;
    NodeId next;
    Goal goal;
    StateSet states;
  };

  /// Takes the path to the start of its region. If it fails, Path::next says where.
  Step walk(Path& path, Rule rule);

  const Graph& graph_;
  IdVector<NodeId, uint8_t> isStart_;
  std::map<std::pair<NodeId, Goal>, StateSet> covered_;
};

}  // namespace weir::check
