// Both questions about values are answered by induction over phis. Of the nodes in a claim, the one
// defined last is replaced by its input on each edge. A claim that comes round a loop unchanged
// holds if it holds on the way in.
#include "passes/check/values.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include <llvm/ADT/STLExtras.h>

namespace weir::check {
namespace {

// A claim that changes on each trip of a loop would be split for ever.
constexpr unsigned kMostClaimsPerRegion = 16;

bool filtersReference(const Node& node) { return node.op == Op::Barrier && node.type == Type::Ref; }

/// The factor of each input, if the node is a sum of their multiples.
std::optional<std::array<uint32_t, 2>> factorsOf(const Function& function, const Node& node) {
  using Factors = std::array<uint32_t, 2>;
  if (!isInteger(node.type) || isPinned(node.op)) return std::nullopt;
  const Node& right = function[node.in[1]];
  const auto constant = static_cast<uint32_t>(right.immediate);
  switch (node.op) {
    case Op::Add: return Factors{1, 1};
    case Op::Sub: return Factors{1, ~0U};
    case Op::Neg: return Factors{~0U, 0};
    case Op::Sext:
    case Op::Zext:
    case Op::Trunc: return Factors{1, 0};
    case Op::Mul:
      if (right.op == Op::Const) return Factors{constant, 0};
      break;
    case Op::Shl:
      if (right.op == Op::Const && constant < 32) return Factors{1U << constant, 0};
      break;
    default: break;
  }
  return std::nullopt;
}

}  // namespace

Values::Values(const Function& function, const Cfg& cfg)
    : function_(function),
      cfg_(cfg),
      facts_(function.nodeCount()),
      uses_(function.nodeCount()),
      starts_(function.regionCount()) {
  uint32_t position = 0;
  for (const RegionId region : cfg.order()) {
    starts_[region] = ++position;
    for (const NodeId phi : function[region].phis) facts_[phi] = {position, ++lastRank_};
    for (const NodeId id : function.chain(region)) {
      for (uint32_t i = 0; i < function[id].inputCount; ++i) noteUse(id, i);
      facts_[id] = {++position, ++lastRank_};
    }
    for (const Edge edge : function[region].successors) {
      for (const NodeId phi : function[edge.region].phis) noteUse(phi, edge.index);
    }
  }
}

// Also numbers the pure nodes under the input.
void Values::noteUse(NodeId user, uint32_t input) {
  const NodeId root = function_.inputs(user)[input];
  uses_[root].push_back({user, input});
  const auto isNew = [this](NodeId id) { return facts_[id].rank == 0; };
  llvm::SmallVector<NodeId, 16> stack;
  if (isNew(root)) stack.push_back(root);
  while (!stack.empty()) {
    const NodeId id = stack.back();
    const llvm::ArrayRef<NodeId> inputs = function_.inputs(id);
    if (const NodeId* next = llvm::find_if(inputs, isNew); next != inputs.end()) {
      stack.push_back(*next);
      continue;
    }
    stack.pop_back();
    facts_[id].rank = ++lastRank_;
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      facts_[id].birth = std::max(facts_[id].birth, facts_[inputs[i]].birth);
      uses_[inputs[i]].push_back({id, i});
    }
  }
}

// Users go before their inputs, so a shared node is expanded once.
Term Values::expand(const Term& term, bool throughBarriers) const {
  if (term.isLost) return term;
  std::map<std::pair<uint32_t, NodeId>, uint32_t> pending;
  const auto add = [&](NodeId id, uint32_t factor) {
    if (factor != 0) pending[{facts_[id].rank, id}] += factor;
  };
  for (const auto& [id, factor] : term.parts) add(id, factor);
  Term result{.constant = term.constant};
  while (!pending.empty()) {
    const NodeId id = pending.rbegin()->first.second;
    const uint32_t factor = pending.extract(std::prev(pending.end())).mapped();
    const Node& node = function_[id];
    if (node.op == Op::Const) {
      result.constant += factor * static_cast<uint32_t>(node.immediate);
    } else if (throughBarriers && filtersReference(node)) {
      add(function_.inputs(id)[0], factor);
    } else if (const auto factors = factorsOf(function_, node)) {
      add(node.in[0], factor * (*factors)[0]);
      add(node.in[1], factor * (*factors)[1]);
    } else if (factor != 0) {
      result.parts.emplace_back(id, factor);
    }
  }
  return result;
}

Term Values::termOf(NodeId id, uint32_t scale, uint32_t constant) const {
  return expand({{{id, scale}}, constant}, false);
}

void Values::moveAbove(NodeId pinned, Term& term) const {
  const auto isBornHere = [&](const auto& part) {
    return facts_[part.first].birth == facts_[pinned].birth;
  };
  if (llvm::none_of(term.parts, isBornHere)) return;
  const Node& node = function_[pinned];
  const bool hasOperand = node.op == Op::Barrier && node.inputCount != 0 && term.node() == pinned;
  term = hasOperand ? termOf(function_.inputs(pinned)[0]) : Term::lost();
}

void Values::moveAcross(RegionId region, size_t predecessor, Term& term) const {
  bool changed = false;
  for (auto& [id, factor] : term.parts) {
    if (facts_[id].birth != starts_[region]) continue;
    if (function_[id].op != Op::Phi) {
      term = Term::lost();
      return;
    }
    id = function_.inputs(id)[predecessor];
    changed = true;
  }
  if (changed) term = expand(term, false);
}

bool Values::isAlwaysZero(const Term& term) {
  std::set<Term> assumed;
  std::map<RegionId, unsigned> claims;
  for (std::deque<Term> pending{term}; !pending.empty(); pending.pop_front()) {
    const Term claim = identityOf(pending.front());
    if (claim.isZero() || knownZero_.contains(claim) || !assumed.insert(claim).second) continue;
    if (claim.parts.empty()) return false;
    const auto birthOf = [this](const auto& part) { return facts_[part.first].birth; };
    const Node& last = function_[std::ranges::max(claim.parts, {}, birthOf).first];
    if (last.op != Op::Phi || ++claims[last.control] > kMostClaimsPerRegion) return false;
    const auto& predecessors = function_[last.control].predecessors;
    for (size_t i = 0; i < predecessors.size(); ++i) {
      if (cfg_.isReachable(predecessors[i].region))
        moveAcross(last.control, i, pending.emplace_back(claim));
    }
  }
  knownZero_.merge(assumed);
  return true;
}

bool Values::areEqual(const Operands& a, const Operands& b) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i].isLost || b[i].isLost) return false;
    if (a[i] == b[i]) continue;
    Term difference = a[i];
    difference.constant -= b[i].constant;
    for (const auto& [id, factor] : b[i].parts) difference.parts.emplace_back(id, -factor);
    if (!isAlwaysZero(difference)) return false;
  }
  return true;
}

NodeId Values::objectBehind(NodeId id) const {
  while (filtersReference(function_[id])) id = function_.inputs(id)[0];
  return id;
}

// What is older than the allocation cannot be its object. Nor can what a later load or call gives,
// as the object has not escaped.
bool Values::mayBeNewObject(NodeId value, NodeId object) {
  std::set<std::pair<NodeId, NodeId>> assumed;
  llvm::SmallVector<std::pair<NodeId, NodeId>, 8> pending{{value, object}};
  while (!pending.empty()) {
    const std::pair claim(objectBehind(pending.back().first), objectBehind(pending.back().second));
    pending.pop_back();
    const auto [other, fresh] = claim;
    if (other == fresh) return true;
    if (knownApart_.contains(claim) || !assumed.insert(claim).second) continue;
    if (!isPinned(function_[other].op)) {
      for (const NodeId input : function_.inputs(other)) {
        if (isReference(function_[input].type)) pending.emplace_back(input, fresh);
      }
      continue;
    }
    const Node& last = function_[facts_[other].birth > facts_[fresh].birth ? other : fresh];
    if (last.op != Op::Phi) continue;
    const auto& predecessors = function_[last.control].predecessors;
    for (size_t i = 0; i < predecessors.size(); ++i) {
      const auto incoming = [&](NodeId id) {
        return facts_[id].birth == starts_[last.control] ? function_.inputs(id)[i] : id;
      };
      if (cfg_.isReachable(predecessors[i].region))
        pending.emplace_back(incoming(other), incoming(fresh));
    }
  }
  knownApart_.merge(assumed);
  return false;
}

}  // namespace weir::check
