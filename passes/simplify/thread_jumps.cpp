// A merge that only tests one of its phis gets a copy for each outcome, which jumps straight on,
// and the edges that pass a deciding value go there. Loop headers stay, so no loop gains an entry.
#include "passes/simplify/thread_jumps.h"

#include <algorithm>

#include "ir/edit/ssa_repair.h"
#include "ir/graph/evaluate.h"

namespace weir {
namespace {

constexpr size_t kMostCopiedNodes = 6;
// What is left of a branch's odds is an estimate, and must not make an edge look impossible.
constexpr float kLeastProbability = 1e-4F;

/// The edge that a merge's branch takes for what comes from one predecessor, if that is known.
std::optional<uint32_t> outcomeFor(const Function& function, RegionId merge, size_t predecessor) {
  const NodeId condition = function[function[merge].last].in[0];
  const Node& test = function[condition];
  const NodeId phi = test.op == Op::Cmp ? test.in[0] : condition;
  if (function[phi].op != Op::Phi || function[phi].control != merge) return std::nullopt;
  const Node& value = function[function.inputs(phi)[predecessor]];
  if (phi == condition)
    return value.op == Op::Const ? std::optional<uint32_t>(value.immediate != 0 ? 0 : 1)
                                 : std::nullopt;
  const Node& other = function[test.in[1]];
  const bool isObject = value.op == Op::New || value.op == Op::NewArray;
  if (other.op != Op::Const || (value.op != Op::Const && !isObject)) return std::nullopt;
  return holds(test.condition(), value.type, isObject ? 1 : value.immediate, other.immediate) ? 0
                                                                                              : 1;
}

bool isDecidedSomewhere(const Function& function, RegionId id) {
  const Region& region = function[id];
  if (region.predecessors.size() < 2 || function[region.first].op != Op::Branch) return false;
  for (size_t i = 0; i < region.predecessors.size(); ++i) {
    if (outcomeFor(function, id, i)) return true;
  }
  return false;
}

class Threader {
 public:
  Threader(Function& function, const Schedule& schedule)
      : function_(function),
        builder_(function, Folding::Off),
        cloners_{{{schedule, builder_}, {schedule, builder_}}},
        repair_(function, schedule) {}

  void thread(RegionId merge) {
    const float frequency = function_[merge].frequency;
    std::array<float, 2> flows = {function_.edgeFrequency(merge, 0),
                                  function_.edgeFrequency(merge, 1)};
    // Last first, as an edge that goes is replaced by the last. One stays, to keep the merge
    // reachable.
    for (size_t i = function_[merge].predecessors.size();
         i-- > 0 && function_[merge].predecessors.size() > 1;) {
      const std::optional<uint32_t> outcome = outcomeFor(function_, merge, i);
      if (!outcome) continue;
      const Edge edge = function_[merge].predecessors[i];
      const float flow = function_.edgeFrequency(edge.region, edge.index);
      const RegionId copy = copyFor(merge, *outcome);
      function_.redirectEdge(edge.region, edge.index, copy,
                             function_.edgeArguments(edge.region, edge.index));
      function_[copy].frequency += flow;
      flows[*outcome] = std::max(flows[*outcome] - flow, frequency * kLeastProbability);
    }
    if (!function_.hasFrequencies) return;
    function_[merge].frequency = flows[0] + flows[1];
    Node& branch = function_[function_[merge].last];
    branch.setProbability(flows[0] / (flows[0] + flows[1]), branch.hasStatedProbability());
  }

  void finish() { repair_.run(); }

 private:
  RegionId copyFor(RegionId merge, uint32_t outcome) {
    Cloner& cloner = cloners_[outcome];
    if (cloner.copyOf(merge) != RegionId::None) return cloner.copyOf(merge);
    const RegionId copy = cloner.addCopy(merge, 0);
    builder_.appendTo(copy);
    cloner.copyNodes(merge);
    cloner.copyTerminator(merge);
    repair_.addCopy(cloner, merge);
    builder_.setLine(function_[function_[copy].last].line);
    function_.remove(function_[copy].last);
    builder_.jump(function_[merge].successors[outcome].region, cloner.argumentsOf(merge, outcome));
    return copy;
  }

  Function& function_;
  Builder builder_;
  std::array<Cloner, 2> cloners_;  // By outcome.
  SsaRepair repair_;
};

}  // namespace

bool threadJumps(Function& function) {
  llvm::SmallVector<RegionId, 8> merges;
  for (const RegionId region : function.regionIds()) {
    if (isDecidedSomewhere(function, region)) merges.push_back(region);
  }
  if (merges.empty()) return false;
  Cfg cfg(function);
  llvm::erase_if(merges, [&](RegionId merge) { return cfg.isLoopHeader(merge); });
  if (merges.empty()) return false;
  // The copies meet in a region of their own, so that a loop keeps its one back edge.
  for (const RegionId merge : merges) {
    for (const uint32_t edge : {0U, 1U}) function.splitEdge(merge, edge);
  }
  cfg = Cfg(function);
  const Schedule schedule(function, cfg);
  Threader threader(function, schedule);
  for (const RegionId merge : merges) {
    if (schedule.nodesIn(merge).size() <= kMostCopiedNodes) threader.thread(merge);
  }
  threader.finish();
  return true;
}

}  // namespace weir
