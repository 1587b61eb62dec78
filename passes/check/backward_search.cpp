#include "passes/check/backward_search.h"

#include <deque>

namespace weir::check {
namespace {

// An offset may change on each trip of a loop. To forget it loses proofs, but makes none.
constexpr unsigned kMostVisitsWithOffsets = 64;

}  // namespace

BackwardSearch::Step BackwardSearch::walk(Path& path, Rule rule) {
  const Function& function = graph_.function;
  for (const NodeId first = path.next; path.next != NodeId::None;
       path.next = function[path.next].effect) {
    if (path.next == first) {
      isStart_[first] = 1;
      StateSet& covered = covered_[{first, path.goal}];
      path.states &= ~covered;
      covered |= path.states;
    } else if (isStart_[path.next] != 0) {
      const auto found = covered_.find({path.next, path.goal});
      if (found != covered_.end()) path.states &= ~found->second;
    }
    if (path.states == 0) return Step::Proved;
    if (const Step step = rule(path.next, path.goal, path.states); step != Step::Continue)
      return step;
    for (Term& term : path.goal.terms) graph_.values.moveAbove(path.next, term);
  }
  if (path.states == 0) return Step::Proved;
  if (path.region != Function::kEntry) return Step::Continue;
  return rule(NodeId::None, path.goal, path.states) == Step::Proved ? Step::Proved : Step::Failed;
}

std::optional<NodeId> BackwardSearch::findFailure(NodeId at, Goal goal, StateSet states,
                                                  Rule rule) {
  const Function& function = graph_.function;
  std::map<RegionId, unsigned> visits;
  std::deque<Path> paths;
  paths.push_back({function[at].control, function[at].effect, std::move(goal),
                   states & graph_.states.before(at)});
  for (; !paths.empty(); paths.pop_front()) {
    Path& path = paths.front();
    const Step step = walk(path, rule);
    if (step == Step::Failed) return path.next;
    if (step == Step::Proved) continue;
    if (++visits[path.region] > kMostVisitsWithOffsets) {
      path.goal.terms[1] = path.goal.terms[2] = Term::lost();
    }
    const auto& predecessors = function[path.region].predecessors;
    for (size_t i = 0; i < predecessors.size(); ++i) {
      const Edge edge = predecessors[i];
      const StateSet possible = path.states & graph_.states.on(edge);
      if (possible == 0) continue;
      paths.push_back({edge.region, function[edge.region].last, path.goal, possible});
      for (Term& term : paths.back().goal.terms) graph_.values.moveAcross(path.region, i, term);
    }
  }
  return std::nullopt;
}

}  // namespace weir::check
