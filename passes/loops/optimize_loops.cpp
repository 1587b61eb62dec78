#include "passes/loops/optimize_loops.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "passes/loops/fast_loop.h"
#include "passes/ranges/convert_loops.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/split_checks.h"

namespace weir {
namespace {

// Each region is looked at once for every loop around it, up to this many.
constexpr uint32_t kTallestNest = 3;

/// The header runs at least once, so its invariant nodes can run before the loop instead. A check
/// moves only while nothing that could trap or be seen comes before it, and a load or a division
/// only while no check that it might depend on has stayed.
bool hoistFromHeader(Function& function, const Loops& loops, const SimpleLoop& loop) {
  RegionId preheader = RegionId::None;
  const auto isOutside = [&](NodeId id) {
    return function[id].control == preheader || !loops.contains(loop.header, function[id].control);
  };
  for (const NodeId id : function.chain(loop.header)) {
    if (!loop.isRepeatable(function[id]) || !llvm::all_of(function.inputs(id), [&](NodeId input) {
          return isInvariant(function, input, isOutside);
        })) {
      if (hasEffect(function[id].op, OpInfo::kRequired | OpInfo::kSafepoint)) break;
      continue;
    }
    if (preheader == RegionId::None) {
      const Edge entry = loop.entryEdge(function);
      preheader = function.splitEdge(entry.region, entry.index);
    }
    function.unlink(id);
    function.link(id, preheader, function[preheader].last);
  }
  return preheader != RegionId::None;
}

/// In `for (i = c; i < n; ++i)` with c >= 0, a check of i against n always passes.
bool removeImpliedChecks(Function& function, const Cfg& cfg, const SimpleLoop& loop,
                         const CountedLoop& counted) {
  const Node& start = function[function[counted.counter].in[loop.entry]];
  const RegionId passed =
      function[counted.continues.region].successors[counted.continues.index].region;
  if (counted.step != 1 || counted.condition != Condition::Lt || counted.testedOffset != 0 ||
      start.op != Op::Const || start.immediate < 0 || function[passed].predecessors.size() != 1) {
    return false;
  }
  bool removed = false;
  for (const RegionId region : loop.regions) {
    if (!cfg.dominates(passed, region)) continue;
    for (const NodeId id : function.chain(region)) {
      const Node& node = function[id];
      if (node.op != Op::CheckBounds || node.in[0] != counted.counter ||
          node.in[1] != counted.limit)
        continue;
      function.remove(id);
      removed = true;
    }
  }
  return removed;
}

}  // namespace

void optimizeLoops(const Module& module, Function& function) {
  if (function.stage != Stage::Source || function.regionCount() <= 2) return;
  splitChecks(module, function);
  Cfg cfg(function);
  if (!cfg.hasLoops()) return;
  ensureFrequencies(function, cfg);
  Loops loops(function, cfg);
  std::vector<SimpleLoop> simpleLoops = findSimpleLoops(function, cfg, loops, kTallestNest);

  bool changed = false;
  for (const SimpleLoop& loop : simpleLoops) changed |= hoistFromHeader(function, loops, loop);
  if (changed) {
    cfg = Cfg(function);
    loops = Loops(function, cfg);
    simpleLoops = findSimpleLoops(function, cfg, loops, kTallestNest);
  }

  if (convertLoopsToFills(function, cfg, loops, simpleLoops)) {
    simplify(module, function);
    return optimizeLoops(module, function);
  }

  std::vector<std::pair<const SimpleLoop*, CountedLoop>> candidates;
  for (const SimpleLoop& loop : simpleLoops) {
    const std::optional<CountedLoop> counted = findCounter(function, cfg, loops, loop);
    if (!counted) continue;
    changed |= removeImpliedChecks(function, cfg, loop, *counted);
    if (loop.isInnermost && !loop.clobbersMemory) candidates.emplace_back(&loop, *counted);
  }
  changed |= addFastLoops(function, cfg, loops, candidates);
  if (changed) simplify(module, function);
}

}  // namespace weir
