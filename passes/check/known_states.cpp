#include "passes/check/known_states.h"

#include <set>
#include <utility>

namespace weir::check {
namespace {

/// The states in which a condition can be true, and those in which it can be false.
using Outcomes = std::array<StateSet, 2>;
constexpr Outcomes kUnrelated = {kAnyState, kAnyState};

/// Reads what one branch says about the state. To give up is always sound.
class ConditionReader {
 public:
  ConditionReader(const GcModel& model, const Function& function)
      : model_(model), function_(function) {}

  /// `id` is a bool, or else a state word that is tested against `mask`.
  Outcomes read(NodeId id, NodeId at, StateMask mask = 0) {
    if (budget_ == 0) return kUnrelated;
    --budget_;
    const Node& node = function_[id];
    if (node.op == Op::Phi) return ifCurrent(readPhi(id, mask), id, at);
    if (node.op == Op::GcState) return ifCurrent(tested(mask), id, at);
    if (node.type != Type::Bool) return kUnrelated;
    switch (node.op) {
      case Op::GcFlag: return ifCurrent(tested(node.mask()), id, at);
      case Op::GcTest: return read(node.in[0], at, node.mask());
      case Op::Const: return node.immediate != 0 ? Outcomes{kAnyState, 0} : Outcomes{0, kAnyState};
      case Op::And:
      case Op::Or:
      case Op::Xor: return combine(node.op, read(node.in[0], at), read(node.in[1], at));
      default: return kUnrelated;
    }
  }

 private:
  static Outcomes tested(StateMask mask) { return {statesWith(mask), ~statesWith(mask)}; }

  static Outcomes combine(Op op, Outcomes a, Outcomes b) {
    const StateSet both = a[0] & b[0];
    const StateSet neither = a[1] & b[1];
    const StateSet one = (a[0] & b[1]) | (a[1] & b[0]);
    if (op == Op::And) return {both, one | neither};
    return op == Op::Or ? Outcomes{both | one, neither} : Outcomes{one, both | neither};
  }

  Outcomes readPhi(NodeId phi, StateMask mask) {
    const Region& region = function_[function_[phi].control];
    Outcomes all{};
    for (size_t i = 0; i < region.predecessors.size(); ++i) {
      const NodeId end = function_[region.predecessors[i].region].last;
      const Outcomes one = read(function_.inputs(phi)[i], end, mask);
      all = {all[0] | one[0], all[1] | one[1]};
    }
    return all;
  }

  /// What was read says nothing once a safepoint may have come between it and `at`.
  Outcomes ifCurrent(Outcomes outcomes, NodeId source, NodeId at) const {
    if (outcomes == kUnrelated) return outcomes;
    llvm::SmallVector<NodeId, 8> pending{at};
    std::set<RegionId> seen;
    while (!pending.empty()) {
      NodeId id = pending.pop_back_val();
      const RegionId region = function_[id].control;
      for (; id != NodeId::None && id != source; id = function_[id].effect) {
        if (model_.maySafepoint(function_[id])) return kUnrelated;
      }
      if (region == function_[source].control) continue;
      for (const Edge edge : function_[region].predecessors) {
        if (seen.insert(edge.region).second) pending.push_back(function_[edge.region].last);
      }
    }
    return outcomes;
  }

  const GcModel& model_;
  const Function& function_;
  unsigned budget_ = 64;
};

StateSet statesOf(const GcModel& model) {
  return model.marksAlone ? ~(statesWith(kMarking) & statesWith(kAllStateBits & ~kMarking))
                          : kAnyState;
}

}  // namespace

KnownStates::KnownStates(const GcModel& model, const Function& function, const Cfg& cfg)
    : before_(function.nodeCount()), leaving_(function.regionCount()) {
  IdVector<RegionId, Outcomes> allowed(function.regionCount(), kUnrelated);
  for (const RegionId region : cfg.order()) {
    const NodeId last = function[region].last;
    if (function[last].op != Op::Branch) continue;
    allowed[region] = ConditionReader(model, function).read(function[last].in[0], last);
  }

  // The sets only grow, so a region is visited at most once for each state.
  const StateSet possible = statesOf(model);
  IdVector<RegionId, StateSet> entering(function.regionCount());
  entering[Function::kEntry] = possible;
  llvm::SmallVector<RegionId, 32> pending{Function::kEntry};
  while (!pending.empty()) {
    const RegionId region = pending.pop_back_val();
    StateSet states = entering[region];
    for (const NodeId id : function.chain(region)) {
      before_[id] = states;
      if (model.maySafepoint(function[id])) states = possible;
    }
    for (size_t i = 0; i < function[region].successors.size(); ++i) {
      const RegionId next = function[region].successors[i].region;
      const size_t side = sideOf(i);
      leaving_[region][side] = states & allowed[region][side];
      const StateSet grown = entering[next] | leaving_[region][side];
      if (std::exchange(entering[next], grown) != grown) pending.push_back(next);
    }
  }
}

}  // namespace weir::check
