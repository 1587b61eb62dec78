// Every cycle of the control flow has a back edge, and every cycle of calls enters a function that
// itself calls. A poll at each bounds the time between two polls by the size of the code. A call is
// no substitute in a loop, because its callee may be a leaf, which does not poll. The inner
// loop of a strip-mined pair is marked as bounded, and leaves the poll to the outer one.
#include "passes/loops/insert_polls.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/graph/builder.h"
#include "ir/graph/frame_state.h"
#include "passes/ranges/split_into_chunks.h"
#include "passes/simplify/split_checks.h"

namespace weir {

namespace {

// A function that calls only on a few cold paths polls there, and not on entry.
constexpr float kSeldom = 0.05F;
constexpr size_t kMostPolledCalls = 4;

/// The loop that a region's `bounded` branch repeats: the inner one, if both its edges go back.
RegionId boundedHeader(const Function& function, const RegionOrder& regions, RegionId region) {
  RegionId header = RegionId::None;
  if (!function[function[region].last].isBounded()) return header;
  for (const Edge edge : function[region].successors) {
    if (regions.isBackEdge(region, edge.region) && regions.rank(edge.region) > regions.rank(header))
      header = edge.region;
  }
  return header;
}

}  // namespace

void insertPolls(const Module& module, Function& function) {
  splitChecks(module, function);
  ensureFrequencies(function);
  splitIntoChunks(module, function);
  Builder builder(function);

  const RegionOrder regions(function);
  IdVector<RegionId, uint8_t> polls(function.regionCount());
  llvm::SmallVector<NodeId, 16> calls;
  float callFrequency = 0;
  for (const NodeId id : function.nodeIds()) {
    if (function[id].op == Op::Safepoint) polls[function[id].control] = 1;
    dropState(module, function, id);
    if (!isCall(function[id].op) || function[id].op == Op::Exit || function[id].isLeafCall())
      continue;
    calls.push_back(id);
    callFrequency += function[function[id].control].frequency;
  }
  const auto pollBefore = [&](NodeId id) {
    builder.insertBefore(id);
    builder.emit({.op = Op::Safepoint});
  };
  if (!calls.empty() && polls[Function::kEntry] == 0) {
    if (callFrequency < kSeldom && calls.size() <= kMostPolledCalls) {
      llvm::for_each(calls, pollBefore);
    } else {
      pollBefore(function[Function::kEntry].first);
    }
  }
  for (const RegionId region : regions.order()) {
    const RegionId bounded = boundedHeader(function, regions, region);
    for (uint32_t i = 0; i < function[region].successors.size(); ++i) {
      const RegionId header = function[region].successors[i].region;
      if (!regions.isBackEdge(region, header) || polls[region] != 0 || polls[header] != 0) continue;
      if (header == bounded) continue;
      const bool isOnlyEdge = function[region].successors.size() == 1;
      const RegionId latch = isOnlyEdge ? region : function.splitEdge(region, i);
      pollBefore(function[latch].last);
    }
  }
}

}  // namespace weir
