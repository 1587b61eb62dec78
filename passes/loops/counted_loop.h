#pragma once

#include <optional>
#include <vector>

#include "ir/analysis/loops.h"

namespace weir {

/// A loop with one way in and one back edge.
struct SimpleLoop {
  RegionId header;
  uint32_t entry;                 // Among the header's two predecessors; the other is the latch.
  std::vector<RegionId> regions;  // In reverse postorder.
  uint64_t writtenClasses = 0;    // Alias classes, modulo 64.
  bool clobbersMemory = false;
  bool isInnermost = true;

  Edge entryEdge(const Function& function) const { return function[header].predecessors[entry]; }
  Edge backEdge(const Function& function) const { return function[header].predecessors[1 - entry]; }
  /// Whether a node gives the same result, or the same trap, whenever its inputs are the same.
  bool isRepeatable(const Node& node) const;
};

/// Outer loops come before those inside them. Loops with more than `tallest` levels are left out.
std::vector<SimpleLoop> findSimpleLoops(const Function& function, const Cfg& cfg,
                                        const Loops& loops, uint32_t tallest = 1);

/// Whether a value is the same on every trip, given which pinned nodes are. It looks at only a few
/// pure nodes, and says no if that is not enough.
bool isInvariant(const Function& function, NodeId value,
                 llvm::function_ref<bool(NodeId)> isInvariantPinned);

/// A loop that goes on while `tested condition limit`, where `tested` is the counter plus a
/// constant. The test runs on every trip. It may have other exits.
struct CountedLoop {
  NodeId counter;  // A phi of the header.
  int64_t step;
  NodeId tested;
  int64_t testedOffset;
  Condition condition;  // Lt, Le, Ult or Ne if the step is positive; else Gt, Ge or Ne.
  NodeId limit;         // Made from values outside the loop.
  Edge continues;       // The test's region, and which of its successors stays in the loop.
};

std::optional<CountedLoop> findCounter(const Function& function, const Cfg& cfg, const Loops& loops,
                                       const SimpleLoop& loop);

}  // namespace weir
