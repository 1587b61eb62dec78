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
constexpr int kDeepestIndex = 4;
constexpr int64_t kLargestScale = 1024;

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
  entryValues_[counted.counter] = function_[counted.counter].in[loop.entry];
}

bool LoopGuards::isInvariant(NodeId value) const {
  return weir::isInvariant(function_, value, [this](NodeId id) {
    return !isInside(function_[id].control) ||
           (id != counted_.counter && entryValues_.contains(id));
  });
}

/// What a value that depends only on the counter and on invariants is on the first trip.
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

NodeId LoopGuards::requireTrips(int64_t trips) {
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
  const int64_t reach = (trips - 1) * stride;
  if (reach != 0) require(Condition::Ugt, distance_, builder_.constant(type, reach));
  return builder_.binary(Op::Sub, limit, sign * reach);
}

void LoopGuards::settleChecksAndLoads() {
  const RegionId latch = loop_.backEdge(function_).region;
  bool isSureToRun = true;
  bool keepsRangeCheck = false;
  for (const RegionId region : loop_.regions) {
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
    if (cfg_.dominates(region, latch) && settleExit(region)) continue;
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

// An exit that is likely enough to be taken would fail its guard, and so forfeit the fast loop.
bool LoopGuards::settleExit(RegionId region) {
  const NodeId branch = function_[region].last;
  if (function_[branch].op != Op::Branch) return false;
  const bool staysIfTrue = isInside(function_[region].successors[0].region);
  if (staysIfTrue == isInside(function_[region].successors[1].region)) return false;
  const NodeId condition = function_[branch].in[0];
  const Node test = function_[condition];
  const auto outcome = [&] { return builder_.constant(Type::Bool, staysIfTrue ? 1 : 0); };
  if (isInvariant(condition)) {
    require(Condition::Eq, atEntry(condition), outcome());
  } else {
    const double ends =
        function_.edgeProbability(counted_.continues.region, 1 - counted_.continues.index);
    if (test.op != Op::Cmp || function_[test.in[0]].type != Type::I32 ||
        function_.edgeProbability(region, staysIfTrue ? 1 : 0) > kRareExit * ends)
      return false;
    const Condition stays = staysIfTrue ? test.condition() : negated(test.condition());
    if (!settleIndex(stays, test.in[0], test.in[1]) &&
        !settleIndex(mirrored(stays), test.in[1], test.in[0]))
      return false;
  }
  settled_.emplace_back(branch, outcome());
  return true;
}

/// k, if `value` is k * counter plus an invariant, in wrapping arithmetic.
std::optional<int64_t> LoopGuards::scaleOf(NodeId value, int depth) const {
  if (value == counted_.counter) return 1;
  if (isInvariant(value)) return 0;
  const Node& node = function_[value];
  if (depth == kDeepestIndex || isPinned(node.op) || node.type != Type::I32) return std::nullopt;
  const std::optional<int64_t> left = scaleOf(node.in[0], depth + 1);
  if (!left) return std::nullopt;
  if (node.op == Op::Neg) return -*left;
  if (node.op == Op::Add || node.op == Op::Sub) {
    const std::optional<int64_t> right = scaleOf(node.in[1], depth + 1);
    if (!right) return std::nullopt;
    return node.op == Op::Add ? *left + *right : *left - *right;
  }
  const Node& factor = function_[node.in[1]];
  if ((node.op != Op::Mul && node.op != Op::Shl) || factor.op != Op::Const) return std::nullopt;
  const int64_t scale =
      *left * (node.op == Op::Mul ? factor.immediate : int64_t{1} << (factor.immediate & 31));
  return std::abs(scale) <= kLargestScale ? std::optional(scale) : std::nullopt;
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
  const std::optional<int64_t> scale = scaleOf(index);
  if (!scale) return false;
  const auto widened = [&](NodeId value) {
    return builder_.unary(isUnsigned(condition) ? Op::Zext : Op::Sext, Type::I64, value);
  };
  const NodeId first = atEntry(index);
  const NodeId limit = atEntry(bound);
  const NodeId span = builder_.binary(Op::And, builder_.binary(Op::Sub, distance_, 1),
                                      -static_cast<int64_t>(stride));
  const NodeId travel = builder_.binary(Op::Mul, builder_.unary(Op::Zext, Type::I64, span),
                                        isUp() ? *scale : -*scale);
  const NodeId last = builder_.binary(Op::Add, widened(first), travel);
  require(condition, first, limit);
  require(condition, last, widened(limit));
  if (!isUnsigned(condition))
    require(Condition::Eq, last, widened(builder_.unary(Op::Trunc, Type::I32, last)));
  return true;
}

}  // namespace weir
