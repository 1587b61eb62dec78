// A loop with one back edge needs one poll, and only such a loop can be counted.
#include "passes/simplify/join_back_edges.h"

#include "ir/graph/builder.h"

namespace weir {
namespace {

// The cases of a dispatch loop are better off with a jump each.
constexpr size_t kMostJoinedEdges = 8;

}  // namespace

bool joinBackEdges(Function& function, const Cfg& cfg) {
  bool changed = false;
  for (const RegionId header : cfg.order()) {
    if (!cfg.isLoopHeader(header)) continue;
    llvm::SmallVector<Edge, 4> backEdges;
    bool isBounded = false;  // That promise is about one edge, which must keep its header.
    for (const Edge edge : function[header].predecessors) {
      if (!cfg.isReachable(edge.region) || !cfg.dominates(header, edge.region)) continue;
      backEdges.push_back(edge);
      isBounded |= function[function[edge.region].last].isBounded();
    }
    if (backEdges.size() < 2 || backEdges.size() > kMostJoinedEdges || isBounded) continue;

    const RegionId latch = function.addRegion(NameId::None, 0);
    for (const NodeId phi : function[header].phis) function.addPhi(latch, function[phi].type);
    for (const Edge edge : backEdges) {
      function[latch].frequency += function.edgeFrequency(edge.region, edge.index);
      function.redirectEdge(edge.region, edge.index, latch,
                            function.edgeArguments(edge.region, edge.index));
    }
    Builder builder(function);
    builder.setLine(function[function[backEdges.back().region].last].line);
    builder.appendTo(latch);
    builder.jump(header, function[latch].phis);
    changed = true;
  }
  return changed;
}

}  // namespace weir
