#include "passes/loops/optimize_loops.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/graph/builder.h"
#include "passes/loops/convert_to_fills.h"
#include "passes/loops/fast_loop.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/split_checks.h"

namespace weir {
namespace {

// Each region is looked at once for every loop around it, up to this many.
constexpr uint32_t kTallestNest = 3;
// Each takes a register, and an addition in every trip.
constexpr int kMostReducedProducts = 2;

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

/// In an index of every trip, such as `i * n + j`, the product becomes a phi that grows by n.
bool reduceProducts(Function& function, const Cfg& cfg, const Loops& loops, const SimpleLoop& loop,
                    const CountedLoop& counted) {
  const auto isOutside = [&](NodeId id) {
    return !loops.contains(loop.header, function[id].control);
  };
  int reduced = 0;
  const auto reduce = [&](NodeId id) {
    if (reduced == kMostReducedProducts) return;
    const Node product = function[id];
    if (product.op != Op::Mul || !llvm::is_contained(product.in, counted.counter)) return;
    const NodeId factor = function.resolve(product.in[product.in[0] == counted.counter ? 1 : 0]);
    if (function[factor].op == Op::Const || !isInvariant(function, factor, isOutside)) return;
    Builder builder(function);
    builder.setLine(product.line);
    const NodeId phi = function.addPhi(loop.header, product.type);
    const NodeId first =
        builder.binary(Op::Mul, function.resolve(function[counted.counter].in[loop.entry]), factor);
    const NodeId next = builder.binary(Op::Add, phi, builder.binary(Op::Mul, factor, counted.step));
    function[phi].in[loop.entry] = first;
    function[phi].in[1 - loop.entry] = next;
    function.replace(id, phi);
    ++reduced;
  };
  for (const RegionId region : loop.regions) {
    if (!cfg.dominates(region, loop.backEdge(function).region)) continue;
    for (const NodeId id : function.chain(region)) {
      if (function[id].op != Op::CheckBounds) continue;
      const Node index = function[function[id].in[0]];
      reduce(function[id].in[0]);
      if (index.op == Op::Add) llvm::for_each(llvm::ArrayRef(index.in).take_front(2), reduce);
    }
  }
  return reduced != 0;
}

/// `while (i < a.length) a[i]` tests once, unsigned. A negative index then leaves the loop, and
/// traps on the way out.
bool mergeCheckIntoTest(Function& function, const Loops& loops, const SimpleLoop& loop) {
  const NodeId branch = function[loop.header].last;
  if (function[branch].op != Op::Branch) return false;
  const Node test = function[function[branch].in[0]];
  if (test.op != Op::Cmp || function[test.in[1]].op != Op::Length ||
      (test.condition() != Condition::Lt && test.condition() != Condition::Ge))
    return false;
  const uint32_t below = test.condition() == Condition::Lt ? 0 : 1;
  const Region& body = function[function[loop.header].successors[below].region];
  const NodeId check = body.first;
  if (body.predecessors.size() != 1 || function[check].op != Op::CheckBounds ||
      function[check].in[0] != test.in[0] || function[check].in[1] != test.in[1] ||
      loops.contains(loop.header, function[loop.header].successors[1 - below].region))
    return false;
  Builder builder(function);
  builder.setLine(test.line);
  const NodeId merged =
      builder.compare(below == 0 ? Condition::Ult : Condition::Uge, test.in[0], test.in[1]);
  function[branch].in[0] = merged;
  const NodeId firstNegative = builder.constant(Type::I32, INT32_MIN);
  function[check].in[1] = firstNegative;
  const RegionId exit = function.splitEdge(loop.header, 1 - below);
  function.unlink(check);
  function.link(check, exit, function[exit].last);
  return true;
}

/// Returns true if it stopped short, at loops that became fills.
bool optimizeUpToFills(const Module& module, Function& function) {
  splitChecks(module, function);
  Cfg cfg(function);
  if (!cfg.hasLoops()) return false;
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

  if (convertLoopsToFills(function, cfg, loops, simpleLoops)) return true;

  std::vector<std::pair<const SimpleLoop*, CountedLoop>> candidates;
  llvm::SmallVector<const SimpleLoop*, 4> uncounted;
  for (const SimpleLoop& loop : simpleLoops) {
    const std::optional<CountedLoop> counted = findCounter(function, cfg, loops, loop);
    if (!counted) {
      uncounted.push_back(&loop);
      continue;
    }
    changed |= removeImpliedChecks(function, cfg, loop, *counted);
    if (loop.isInnermost && !loop.clobbersMemory) candidates.emplace_back(&loop, *counted);
  }
  for (const auto& [loop, counted] : candidates)
    changed |= reduceProducts(function, cfg, loops, *loop, counted);
  function.resolveForwarding();
  for (auto& [loop, counted] : candidates) counted.limit = function.resolve(counted.limit);
  changed |= addFastLoops(function, cfg, loops, candidates);
  for (const SimpleLoop* loop : uncounted) changed |= mergeCheckIntoTest(function, loops, *loop);
  if (changed) simplify(module, function);
  return false;
}

}  // namespace

void optimizeLoops(const Module& module, Function& function) {
  if (function.stage != Stage::Source || function.regionCount() <= 2) return;
  while (optimizeUpToFills(module, function)) simplify(module, function);
}

}  // namespace weir
