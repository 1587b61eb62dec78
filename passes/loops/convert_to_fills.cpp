// The loop's body stays, and runs once: its store becomes a fill, and its back edge leaves the
// loop.
//
// A fill cannot trap part-way, but a loop can. Every check that is the same on each trip has passed
// once the first store is reached, so only the bounds check is left. The fill therefore covers the
// elements that the loop would have reached before that check failed, and the trap comes after it,
// from the same line. The heap is then just what the loop would have left.
//
// The fill is split into chunks later, so a long loop keeps its polls.
#include "passes/loops/convert_to_fills.h"

#include <limits>

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/builder.h"
#include "ir/graph/range_access.h"

namespace weir {
namespace {

constexpr int kMostTerms = 4;
constexpr double kEnterProbability = 0.9375;

class FillLoop {
 public:
  FillLoop(Function& function, const SimpleLoop& loop, const CountedLoop& counted)
      : function_(function), builder_(function), loop_(loop), counted_(counted) {}

  bool match() {
    if (function_[counted_.counter].type != Type::I32 || std::abs(counted_.step) != 1) return false;
    const auto isSame = [&](NodeId value) {
      // Any other node of the loop is found to be invariant before its users are looked at.
      return isInvariant(function_, value, [&](NodeId id) { return id != counted_.counter; });
    };
    return matchBody(isSame) && store_ != NodeId::None && ends();
  }

  void convert() {
    const NodeId start = function_[counted_.counter].in[loop_.entry];
    const NodeId tested = builder_.binary(Op::Add, start, counted_.testedOffset);
    const NodeId enters = builder_.compare(counted_.condition, tested, counted_.limit);
    const NodeId trips = countTrips(tested, enters);
    const bool isWhole = coversWholeArray();
    isWhole ? fillWhole() : fillPart(builder_.binary(Op::Add, trips, storesBeforeTest_ ? 1 : 0));
    function_.remove(store_);
    leaveAfterOneTrip(isWhole || storesBeforeTest_ ? builder_.constant(Type::Bool, 1) : enters);

    function_[loop_.header].phis.clear();
    function_.replace(counted_.counter,
                      builder_.binary(ascends() ? Op::Add : Op::Sub, start, narrowed(trips)));
  }

 private:
  using IsSame = llvm::function_ref<bool(NodeId)>;

  bool ascends() const { return counted_.step > 0; }
  bool isInclusive() const {
    return counted_.condition == Condition::Le || counted_.condition == Condition::Ge;
  }
  NodeId index() const { return function_[store_].in[1]; }
  NodeId widened(NodeId value) { return builder_.unary(Op::Zext, Type::I64, value); }
  NodeId narrowed(NodeId value) { return builder_.unary(Op::Trunc, Type::I32, value); }

  bool matchBody(IsSame isSame) {
    bool isBeforeTest = true;
    for (const RegionId region : loop_.regions) {
      if (function_[region].phis.size() != (region == loop_.header ? 1 : 0)) return false;
      for (const NodeId id : function_.chain(region)) {
        if (function_[id].op == Op::Branch) {
          if (region != counted_.continues.region) return false;
          if (check_ != NodeId::None && store_ == NodeId::None) return false;
          isBeforeTest = false;
        } else if (function_[id].op != Op::Jump) {
          if (store_ != NodeId::None || !matchNode(id, isSame)) return false;
          storesBeforeTest_ = isBeforeTest;
        }
      }
    }
    return true;
  }

  bool matchNode(NodeId id, IsSame isSame) {
    const Node& node = function_[id];
    if (loop_.isRepeatable(node) && llvm::all_of(function_.inputs(id), isSame)) return true;
    if (node.op == Op::CheckBounds && check_ == NodeId::None) {
      check_ = id;
      return isSame(node.in[1]);
    }
    store_ = id;
    return node.op == Op::StoreElem && isSame(node.in[0]) && isSame(node.in[2]) &&
           followsCounter(node.in[1], isSame, kMostTerms) &&
           (check_ == NodeId::None || function_[check_].in[0] == node.in[1]);
  }

  /// Whether `value` is the counter plus invariants. Notes the invariants.
  bool followsCounter(NodeId value, IsSame isSame, int terms) {
    if (value == counted_.counter) return true;
    const Node& node = function_[value];
    if (node.op != Op::Add || terms == 0) return false;
    const size_t same = isSame(node.in[1]) ? 1 : 0;
    terms_.push_back(node.in[same]);
    return isSame(node.in[same]) && followsCounter(node.in[1 - same], isSame, terms - 1);
  }

  /// `i <= limit` is always true for the greatest limit. As an index, i is out of bounds by then.
  bool ends() const {
    using Limits = std::numeric_limits<int32_t>;
    const Node& limit = function_[counted_.limit];
    return !isInclusive() || index() == counted_.tested ||
           (limit.op == Op::Const && limit.immediate != Limits::max() &&
            limit.immediate != Limits::min());
  }

  /// How often the test passes, as an i64.
  NodeId countTrips(NodeId tested, NodeId enters) {
    const NodeId distance = ascends() ? builder_.binary(Op::Sub, counted_.limit, tested)
                                      : builder_.binary(Op::Sub, tested, counted_.limit);
    return builder_.select(enters,
                           builder_.binary(Op::Add, widened(distance), isInclusive() ? 1 : 0),
                           builder_.constant(Type::I64, 0));
  }

  /// `for (i = 0; i < a.length; ++i) a[i] = v`, with nothing else left in it, needs no guard.
  bool coversWholeArray() const {
    const NodeId array = function_[store_].in[0];
    const auto isBare = [&](RegionId region) {
      for (const NodeId id : function_.chain(region)) {
        if (id != store_ && id != check_ && !isTerminator(function_[id].op)) return false;
      }
      return true;
    };
    return !storesBeforeTest_ && ascends() && !isInclusive() && index() == counted_.counter &&
           counted_.tested == counted_.counter &&
           function_[function_[counted_.counter].in[loop_.entry]].isConstant(0) &&
           isLengthOf(function_, counted_.limit, array) &&
           (check_ == NodeId::None || isLengthOf(function_, function_[check_].in[1], array)) &&
           llvm::all_of(loop_.regions, isBare);
  }

  void emitFill(NodeId from, NodeId to) {
    const Node store = function_[store_];
    builder_.insertBefore(store_);
    builder_.emit({.op = Op::Fill, .storage = store.storage, .variant = Node::kUnchecked},
                  {function_.resolve(store.in[0]), from, to, function_.resolve(store.in[2])});
  }

  void fillWhole() {
    emitFill(builder_.constant(Type::I32, 0), counted_.limit);
    if (check_ != NodeId::None) function_.remove(check_);
  }

  void fillPart(NodeId wanted) {
    NodeId first = function_[counted_.counter].in[loop_.entry];
    for (const NodeId term : terms_) first = builder_.binary(Op::Add, first, term);
    NodeId count = wanted;
    NodeId overruns = NodeId::None;
    if (check_ != NodeId::None) {
      function_[check_].in[0] = first;
      const NodeId room =
          widened(ascends() ? builder_.binary(Op::Sub, function_[check_].in[1], first)
                            : builder_.binary(Op::Add, first, 1));
      overruns = builder_.compare(Condition::Gt, wanted, room);
      count = builder_.select(overruns, room, wanted);
    }
    if (ascends()) {
      emitFill(first, builder_.binary(Op::Add, first, narrowed(count)));
    } else {
      const NodeId end = builder_.binary(Op::Add, first, 1);
      emitFill(builder_.binary(Op::Sub, end, narrowed(count)), end);
    }
    if (overruns == NodeId::None) return;
    builder_.emit({.op = Op::CheckRange, .line = function_[check_].line},
                  {builder_.unary(Op::Zext, Type::I32, overruns), builder_.constant(Type::I32, 0)});
  }

  /// The test now decides by `enters` whether what follows it runs.
  void leaveAfterOneTrip(NodeId enters) {
    const auto [test, stays] = counted_.continues;
    const Edge entry = loop_.entryEdge(function_);
    const Edge back = loop_.backEdge(function_);
    const float frequency = function_.edgeFrequency(entry.region, entry.index);
    for (const RegionId region : loop_.regions) function_[region].frequency = frequency;

    const NodeId condition = builder_.binary(Op::Xor, enters, stays == 0 ? 0 : 1);
    Node& branch = function_[function_[test].last];
    branch.in[0] = condition;
    branch.variant = 0;
    branch.setProbability(stays == 0 ? kEnterProbability : 1 - kEnterProbability, true);
    function_.redirectEdge(back.region, back.index, function_[test].successors[1 - stays].region,
                           function_.edgeArguments(test, 1 - stays));
  }

  Function& function_;
  Builder builder_;
  const SimpleLoop& loop_;
  CountedLoop counted_;
  NodeId store_ = NodeId::None;
  NodeId check_ = NodeId::None;  // Of the store's index.
  llvm::SmallVector<NodeId, kMostTerms> terms_;
  bool storesBeforeTest_ = false;
};

}  // namespace

bool convertLoopsToFills(Function& function, const Cfg& cfg, const Loops& loops,
                         llvm::ArrayRef<SimpleLoop> candidates) {
  std::vector<FillLoop> found;
  for (const SimpleLoop& loop : candidates) {
    if (loop.clobbersMemory || !std::has_single_bit(loop.writtenClasses)) continue;
    const std::optional<CountedLoop> counted = findCounter(function, cfg, loops, loop);
    if (!counted) continue;
    if (FillLoop fill(function, loop, *counted); fill.match()) found.push_back(std::move(fill));
  }
  for (FillLoop& fill : found) fill.convert();
  function.resolveForwarding();
  return !found.empty();
}

}  // namespace weir
