#pragma once

#include <vector>

#include "passes/check/graph.h"

namespace weir::check {

/// An operation that needs some barrier.
struct Demand {
  NodeId at;
  /// What the barrier must be given, apart from a result that it filters.
  Operands operands;
  NodeId storedValue = NodeId::None;
};

/// Every operation at the barrier's site that can be reached in a state which runs the barrier.
std::vector<Demand> findDemands(const Graph& graph, const Barrier& barrier);

/// What a barrier node was given, in the form of Demand::operands.
Operands operandsOf(const Graph& graph, NodeId barrier);

}  // namespace weir::check
