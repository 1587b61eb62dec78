// The checker's rules, one for each way in which a barrier relates to its operation.
#pragma once

#include <optional>
#include <string_view>

#include "passes/check/backward_search.h"
#include "passes/check/demands.h"

namespace weir::check {

struct Fault {
  NodeId at;
  std::string_view message;     // May hold {barrier} and {cause}.
  NodeId cause = NodeId::None;  // None stands for the function's entry.
};
using Verdict = std::optional<Fault>;

/// For a barrier that resolves an operand, or that must see a slot before its operation does.
Verdict checkPreceding(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands);
/// Whether, in `states`, the object of the demand is fresh on every path.
bool isFresh(Graph& graph, BackwardSearch& search, const Demand& demand, StateSet states);

/// For a barrier through which the operation's result must pass.
Verdict checkFiltering(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands);

/// For a barrier that must run after its operation.
Verdict checkFollowing(Graph& graph, const Barrier& barrier, llvm::ArrayRef<Demand> demands);

/// For the steps that batch a barrier.
Verdict checkBatches(Graph& graph, const Barrier& barrier, const Batching& steps);

}  // namespace weir::check
