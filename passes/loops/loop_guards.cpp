// A guard that fails costs nothing but speed: the original loop then runs, and traps where it
// should. So a check may be tested early whatever comes before it. A load or a division is hoisted
// only if the first trip is sure to reach it, as an earlier exit may be what makes it safe.
#include "passes/loops/loop_guards.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/evaluate.h"

namespace weir {
namespace {

constexpr double kGuardPasses = 0.95;
constexpr double kRareExit = 0.2;  // Of the odds that the counter ends the loop.
constexpr double kRareTurn = 0.02;
constexpr int kDeepestIndex = 4;

}  // namespace

LoopGuards::LoopGuards(Builder& builder, const Cfg& cfg, const Loops& loops,
                       const Schedule& schedule, const SimpleLoop& loop, const CountedLoop& counted,
                       RegionId failed)
    : builder_(builder),
      function_(builder.function()),
      cfg_(cfg),
      loops_(loops),
      schedule_(schedule),
      loop_(loop),
      counted_(counted),
      failed_(failed) {
  for (const NodeId phi : function_[loop.header].phis)
    entryValues_[phi] = function_[phi].in[loop.entry];
}

bool LoopGuards::isInvariant(NodeId value) const {
  return weir::isInvariant(function_, value, [this](NodeId id) {
    return !isInside(function_[id].control) ||
           (function_[id].op != Op::Phi && entryValues_.contains(id));
  });
}

/// What a value that depends only on the header's phis and on invariants is on the first trip.
NodeId LoopGuards::atEntry(NodeId value) {
  if (const NodeId known = entryValues_.lookup(value); known != NodeId::None) return known;
  if (!isInside(schedule_.regionOf(value))) return value;
  llvm::SmallVector<NodeId, 3> inputs(function_.inputs(value));
  for (NodeId& input : inputs) input = atEntry(input);
  const NodeId copy = builder_.emit(function_[value], inputs);
  return entryValues_[value] = copy;
}

void LoopGuards::require(Condition condition, NodeId left, NodeId right) {
  const RegionId passed = function_.addRegionLike(builder_.region());
  builder_.branch(builder_.compare(condition, left, right), passed, failed_, kGuardPasses);
  builder_.appendTo(passed);
}

void LoopGuards::requireFirstTrip() {
  const Type type = function_[counted_.counter].type;
  const int64_t stride = std::abs(counted_.step);
  const int64_t sign = isUp() ? 1 : -1;
  const Condition before = isUp() ? Condition::Lt : Condition::Gt;
  const NodeId first = atEntry(counted_.tested);
  NodeId limit = atEntry(counted_.limit);

  // The step after the last trip must not wrap round.
  const bool isInclusive =
      counted_.condition == Condition::Le || counted_.condition == Condition::Ge;
  if (const int64_t margin = stride - (isInclusive ? 0 : 1); margin != 0) {
    const int64_t extreme = isUp() ? llvm::maxIntN(bitWidth(type)) : llvm::minIntN(bitWidth(type));
    require(before, limit, builder_.constant(type, extreme - (sign * (margin - 1))));
  }
  if (isInclusive) limit = builder_.binary(Op::Add, limit, sign);
  if (counted_.condition == Condition::Ult)
    require(Condition::Ge, first, builder_.constant(type, 0));
  require(before, first, limit);

  distance_ =
      isUp() ? builder_.binary(Op::Sub, limit, first) : builder_.binary(Op::Sub, first, limit);
  limit_ = limit;
}

NodeId LoopGuards::requireTrips(int64_t trips) {
  const int64_t reach = (trips - 1) * std::abs(counted_.step);
  if (reach != 0)
    require(Condition::Ugt, distance_, builder_.constant(function_[distance_].type, reach));
  return builder_.binary(Op::Sub, limit_, isUp() ? reach : -reach);
}

std::optional<uint32_t> LoopGuards::settledEdge(RegionId region) const {
  const auto* found = std::ranges::find(settledEdges_, region, &Edge::region);
  return found != settledEdges_.end() ? std::optional(found->index) : std::nullopt;
}

bool LoopGuards::isReached(RegionId region) const {
  return region == loop_.header || llvm::any_of(function_[region].predecessors, [this](Edge edge) {
           return llvm::is_contained(regions_, edge.region) &&
                  settledEdge(edge.region).value_or(edge.index) == edge.index;
         });
}

void LoopGuards::settleChecksAndLoads() {
  requireFirstTrip();
  settledEdges_.push_back(counted_.continues);
  const RegionId latch = loop_.backEdge(function_).region;
  bool isSureToRun = true;
  bool keepsRangeCheck = false;
  for (const RegionId region : loop_.regions) {
    if (!isReached(region)) continue;
    regions_.push_back(region);
    for (const NodeId id : function_.chain(region)) {
      const Op op = function_[id].op;
      const bool mayMove =
          isCheck(op) || (isSureToRun && (!keepsRangeCheck || op == Op::Load ||
                                          op == Op::LoadGlobal || readsHeader(op)));
      if ((cfg_.dominates(region, latch) && mayMove && settle(id)) || !isCheck(op)) continue;
      // A check that stays may be what makes a later invariant access safe.
      keepsRangeCheck |= op != Op::CheckNull;
      isSureToRun &= op != Op::CheckNull || !isInvariant(function_[id].in[0]);
    }
    if (region == counted_.continues.region) continue;
    if (cfg_.dominates(region, latch) && settleBranch(region)) continue;
    for (const Edge edge : function_[region].successors) isSureToRun &= isInside(edge.region);
  }
}

bool LoopGuards::settle(NodeId id) {
  const Node node = function_[id];
  if (!loop_.isRepeatable(node)) return false;
  if (!llvm::all_of(function_.inputs(id), [this](NodeId input) { return isInvariant(input); })) {
    if (node.op != Op::CheckBounds || !settleIndex(Condition::Ult, node.in[0], node.in[1]))
      return false;
  } else if (isCheck(node.op)) {
    const NodeId left = atEntry(node.in[0]);
    require(
        ruleOf(node.op).passes, left,
        node.inputCount == 2 ? atEntry(node.in[1]) : builder_.constant(function_[left].type, 0));
  } else {
    atEntry(id);
  }
  settled_.emplace_back(id, entryValues_.lookup(id));
  return true;
}

// An edge that is likely enough to be taken would fail its guard, and so forfeit the fast loop.
bool LoopGuards::settleBranch(RegionId region) {
  const Node branch = function_[function_[region].last];
  if (branch.op != Op::Branch) return false;
  const auto stays = [&](uint32_t i) { return isInside(function_[region].successors[i].region); };
  const bool isExit = stays(0) != stays(1);
  const uint32_t kept = (isExit ? stays(0) : branch.probability() > 0.5) ? 0 : 1;
  const double odds = function_.edgeProbability(region, 1 - kept);
  if (!isExit && odds > kRareTurn) return false;
  const Node test = function_[branch.in[0]];
  if (isInvariant(branch.in[0])) {
    require(Condition::Eq, atEntry(branch.in[0]), builder_.constant(Type::Bool, 1 - kept));
  } else {
    const double ends =
        function_.edgeProbability(counted_.continues.region, 1 - counted_.continues.index);
    if (!isExit || test.op != Op::Cmp || function_[test.in[0]].type != Type::I32 ||
        odds > kRareExit * ends)
      return false;
    const Condition holds = kept == 0 ? test.condition() : negated(test.condition());
    if (!settleIndex(holds, test.in[0], test.in[1]) &&
        !settleIndex(mirrored(holds), test.in[1], test.in[0]))
      return false;
  }
  settledEdges_.push_back({region, kept});
  return true;
}

/// What `value` grows by in each trip, in wrapping arithmetic, if that is always the same.
std::optional<LoopGuards::Scale> LoopGuards::scaleOf(NodeId value, int depth) const {
  if (isInvariant(value)) return Scale{0};
  const Node& node = function_[value];
  if (node.op == Op::Phi && node.control == loop_.header && node.type == Type::I32) {
    const Node& next = function_[node.in[1 - loop_.entry]];
    if (next.op != Op::Add || next.in[0] != value || !isInvariant(next.in[1])) return std::nullopt;
    const Node& step = function_[next.in[1]];
    return step.op == Op::Const ? Scale{static_cast<uint32_t>(step.immediate)}
                                : Scale{1, next.in[1]};
  }
  if (depth == kDeepestIndex || isPinned(node.op) || node.type != Type::I32) return std::nullopt;
  const bool isSwapped = node.op == Op::Mul && isInvariant(node.in[0]);
  const std::optional<Scale> left = scaleOf(node.in[isSwapped ? 1 : 0], depth + 1);
  if (!left) return std::nullopt;
  if (node.op == Op::Neg) return Scale{-left->constant, left->factor};
  const NodeId other = node.in[isSwapped ? 0 : 1];
  if (node.op == Op::Add || node.op == Op::Sub) {
    const std::optional<Scale> right = scaleOf(other, depth + 1);
    if (!right || (left->constant != 0 && right->constant != 0 && left->factor != right->factor))
      return std::nullopt;
    return Scale{left->constant + (node.op == Op::Add ? right->constant : -right->constant),
                 left->constant != 0 ? left->factor : right->factor};
  }
  if (node.op != Op::Mul && node.op != Op::Shl) return std::nullopt;
  if (function_[other].op == Op::Const) {
    const auto by = static_cast<uint32_t>(function_[other].immediate);
    return Scale{left->constant * (node.op == Op::Mul ? by : 1U << (by & 31)), left->factor};
  }
  if (node.op != Op::Mul || left->factor != NodeId::None || !isInvariant(other))
    return std::nullopt;
  return Scale{left->constant, other};
}

// The last index is computed in 64 bits. If it and the first fit 32, none between has wrapped, and
// so all lie on the same side of the bound.
bool LoopGuards::settleIndex(Condition condition, NodeId index, NodeId bound) {
  const auto stride = static_cast<uint64_t>(std::abs(counted_.step));
  if (function_[counted_.counter].type != Type::I32 || !std::has_single_bit(stride) ||
      !isInvariant(bound) || isEquality(condition) || condition == Condition::Ugt ||
      condition == Condition::Uge) {
    return false;
  }
  const std::optional<Scale> scale = scaleOf(index);
  if (!scale) return false;
  const auto widened = [&](NodeId value) {
    return builder_.unary(isUnsigned(condition) ? Op::Zext : Op::Sext, Type::I64, value);
  };
  const NodeId first = atEntry(index);
  const NodeId limit = atEntry(bound);
  const NodeId laterTrips =
      builder_.binary(Op::Shr, builder_.binary(Op::Sub, distance_, 1), std::countr_zero(stride));
  NodeId step = builder_.constant(Type::I32, static_cast<int32_t>(scale->constant));
  if (scale->factor != NodeId::None) step = builder_.binary(Op::Mul, atEntry(scale->factor), step);
  const NodeId travel = builder_.binary(Op::Mul, builder_.unary(Op::Zext, Type::I64, laterTrips),
                                        builder_.unary(Op::Sext, Type::I64, step));
  const NodeId last = builder_.binary(Op::Add, widened(first), travel);
  require(condition, first, limit);
  require(condition, last, widened(limit));
  if (!isUnsigned(condition))
    require(Condition::Eq, last, widened(builder_.unary(Op::Trunc, Type::I32, last)));
  return true;
}

}  // namespace weir
