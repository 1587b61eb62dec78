#include "passes/loops/counted_loop.h"

#include <llvm/ADT/STLExtras.h>

#include "passes/simplify/known_memory.h"

namespace weir {
namespace {

constexpr int kMostInvariantNodes = 16;
constexpr int64_t kLargestStep = 1024;

uint64_t classBit(const Node& access) { return uint64_t{1} << (aliasClassOf(access) % 64); }

bool isInvariantWithin(const Function& function, NodeId value,
                       llvm::function_ref<bool(NodeId)> isInvariantPinned, int& budget) {
  const Node& node = function[value];
  if (isPinned(node.op)) return isInvariantPinned(value);
  if (node.inputCount == 0) return true;
  return --budget >= 0 && llvm::all_of(function.inputs(value), [&](NodeId input) {
    return isInvariantWithin(function, input, isInvariantPinned, budget);
  });
}

/// c, if `value` is `base + c`.
std::optional<int64_t> offsetFrom(const Function& function, NodeId value, NodeId base) {
  const Node& node = function[value];
  if (value == base) return 0;
  if (node.op != Op::Add || node.in[0] != base || function[node.in[1]].op != Op::Const)
    return std::nullopt;
  return function[node.in[1]].immediate;
}

bool approaches(Condition condition, int64_t step) {
  if (step == 0 || step > kLargestStep || step < -kLargestStep) return false;
  if (condition == Condition::Ne) return step == 1 || step == -1;
  if (step < 0) return condition == Condition::Gt || condition == Condition::Ge;
  return condition == Condition::Lt || condition == Condition::Le || condition == Condition::Ult;
}

}  // namespace

bool SimpleLoop::isRepeatable(const Node& node) const {
  if (node.isChecked()) return false;
  if (node.op == Op::Load || node.op == Op::LoadElem || node.op == Op::LoadGlobal) {
    return !clobbersMemory && node.storage != Type::Weak && (writtenClasses & classBit(node)) == 0;
  }
  return isCheck(node.op) || readsHeader(node.op) || isDivision(node.op);
}

std::vector<SimpleLoop> findSimpleLoops(const Function& function, const Cfg& cfg,
                                        const Loops& loops, uint32_t tallest) {
  std::vector<SimpleLoop> found;
  IdVector<RegionId, uint32_t> numberOf(function.regionCount());  // By header, from 1.
  for (const RegionId region : cfg.order()) {
    const RegionId innermost = loops.loopOf(region);
    if (innermost == RegionId::None || loops.height(innermost) > tallest) continue;
    if (const auto& predecessors = function[region].predecessors;
        innermost == region && predecessors.size() == 2) {
      found.push_back({region, loops.contains(region, predecessors[0].region) ? 1U : 0U});
      numberOf[region] = static_cast<uint32_t>(found.size());
    }
    uint64_t written = 0;
    bool clobbers = false;
    for (const NodeId id : function.chain(region)) {
      const Node& node = function[id];
      clobbers |= clobbersMemory(node);
      if (accessesSlot(node.op) && writesMemory(node.op)) written |= classBit(node);
    }
    for (RegionId header = innermost; header != RegionId::None && loops.height(header) <= tallest;
         header = loops.parent(header)) {
      if (numberOf[header] == 0) continue;
      SimpleLoop& loop = found[numberOf[header] - 1];
      loop.regions.push_back(region);
      loop.writtenClasses |= written;
      loop.clobbersMemory |= clobbers;
      loop.isInnermost &= region == header || !cfg.isLoopHeader(region);
    }
  }
  // A cycle with two entries is no natural loop, but it still is a level.
  if (tallest == 1) std::erase_if(found, [](const SimpleLoop& loop) { return !loop.isInnermost; });
  return found;
}

bool isInvariant(const Function& function, NodeId value,
                 llvm::function_ref<bool(NodeId)> isInvariantPinned) {
  int budget = kMostInvariantNodes;
  return isInvariantWithin(function, value, isInvariantPinned, budget);
}

std::optional<CountedLoop> findCounter(const Function& function, const Cfg& cfg, const Loops& loops,
                                       const SimpleLoop& loop) {
  const auto isOutside = [&](NodeId id) {
    return !loops.contains(loop.header, function[id].control);
  };
  // The test that is likeliest to end the loop. Guards may then settle the others.
  std::optional<CountedLoop> best;
  const auto odds = [&](Edge edge) { return function.edgeProbability(edge.region, edge.index); };
  for (const RegionId region : loop.regions) {
    const Node& branch = function[function[region].last];
    if (branch.op != Op::Branch || !cfg.dominates(region, loop.backEdge(function).region)) continue;
    const Node& test = function[branch.in[0]];
    const auto stays = [&](size_t i) {
      return loops.contains(loop.header, function[region].successors[i].region);
    };
    if (stays(0) == stays(1) || test.op != Op::Cmp || !isInteger(function[test.in[0]].type))
      continue;

    for (const unsigned side : {0U, 1U}) {
      const NodeId tested = test.in[side];
      const NodeId counter = function[tested].op == Op::Add ? function[tested].in[0] : tested;
      if (function[counter].op != Op::Phi || function[counter].control != loop.header) continue;
      const auto offset = offsetFrom(function, tested, counter);
      const auto step = offsetFrom(function, function[counter].in[1 - loop.entry], counter);
      Condition condition = stays(0) ? test.condition() : negated(test.condition());
      if (side == 1) condition = mirrored(condition);
      if (offset && step && approaches(condition, *step) &&
          isInvariant(function, test.in[1 - side], isOutside)) {
        const Edge continues{region, stays(0) ? 0U : 1U};
        if (best && odds(best->continues) <= odds(continues)) continue;
        best = {counter, *step, tested, *offset, condition, test.in[1 - side], continues};
      }
    }
  }
  return best;
}

}  // namespace weir
