// branch c, a, b;  a: jump m(x);  b: jump m(y)   =>   jump m(select(c, x, y))
//
// Both values are then always computed, so they must be cheap, and a branch that is stated to be
// predictable stays a branch. Arms may also load two fields of one object, as a search of a tree
// does.
#include "passes/simplify/convert_to_selects.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/builder.h"

namespace weir {
namespace {

constexpr size_t kMostSelects = 2;
constexpr size_t kMostSpeculatedNodes = 6;
constexpr double kPredictable = 0.1;

class Converter {
 public:
  Converter(const Module& module, Function& function)
      : module_(module), function_(function), builder_(function) {}

  bool hasChanged() const { return hasChanged_; }

  void tryToConvert(RegionId region) {
    if (function_[function_[region].last].op != Op::Branch) return;
    if (const RegionId choice = testEqualityFirst(region); choice != RegionId::None)
      region = choice;
    const Node branch = function_[function_[region].last];
    if (isChoiceOfFields(region, 0, region, 1) && isUnpredictable(branch)) hoistLoads(region);
    const Edge ifTrue = edgeIntoMerge(region, 0);
    const Edge ifFalse = edgeIntoMerge(region, 1);
    const RegionId merge = targetOf(ifTrue);
    if (merge != targetOf(ifFalse) || merge == region) return;
    auto arguments = function_.edgeArguments(ifTrue.region, ifTrue.index);
    const auto others = function_.edgeArguments(ifFalse.region, ifFalse.index);
    if (arguments != others && !isWorthwhile(branch, arguments, others)) return;

    hasChanged_ = true;
    builder_.setLine(branch.line);
    for (size_t i = 0; i < arguments.size(); ++i) {
      arguments[i] = builder_.select(branch.in[0], arguments[i], others[i]);
    }
    function_.remove(function_[region].last);
    function_.removeEdge(region, 1);
    function_.removeEdge(region, 0);
    for (const Edge edge : {ifTrue, ifFalse}) {
      if (edge.region != region) function_.removeRegion(edge.region);
    }
    builder_.appendTo(region);
    builder_.jump(merge, arguments);
    if (function_[merge].predecessors.size() != 1) return;
    for (const NodeId phi : std::exchange(function_[merge].phis, {})) {
      function_.replace(phi, function_[phi].in[0]);
    }
    // That may empty an outer branch's arm. Longer lines are joined later, in linear time.
    if (function_[merge].first == function_[merge].last) function_.mergeSuccessorInto(region);
  }

 private:
  RegionId targetOf(Edge edge) const {
    return function_[edge.region].successors[edge.index].region;
  }

  /// The branch's own edge, or the one out of an empty arm.
  Edge edgeIntoMerge(RegionId region, uint32_t successor) const {
    const RegionId next = targetOf({region, successor});
    const Region& arm = function_[next];
    const bool isEmpty =
        function_[arm.first].op == Op::Jump && arm.predecessors.size() == 1 && arm.phis.empty();
    return isEmpty ? Edge{next, 0} : Edge{region, successor};
  }

  bool isUnpredictable(const Node& branch) const {
    const Op condition = function_[function_.resolve(branch.in[0])].op;
    if (condition == Op::GcFlag || condition == Op::GcTest) return false;  // Left to coalescing.
    return !branch.hasStatedProbability() ||
           std::min(branch.probability(), 1 - branch.probability()) >= kPredictable;
  }

  /// The load, if an arm does nothing but load a field and pass it on.
  const Node* loadIn(RegionId arm) const {
    const Region& region = function_[arm];
    const Node& load = function_[region.first];
    const bool isOnlyLoad =
        load.op == Op::Load && load.next == region.last && function_[region.last].op == Op::Jump;
    if (!isOnlyLoad || load.isChecked() || load.storage == Type::Weak || isFloat(load.type) ||
        region.predecessors.size() != 1 || !region.phis.empty()) {
      return nullptr;
    }
    return &load;
  }

  /// Whether two edges lead to loads from one object that differ in nothing else. If one field of
  /// a struct can be read, so can another.
  bool isChoiceOfFields(RegionId first, uint32_t firstEdge, RegionId second,
                        uint32_t secondEdge) const {
    const Edge left{targetOf({first, firstEdge}), 0};
    const Edge right{targetOf({second, secondEdge}), 0};
    const Node* a = loadIn(left.region);
    const Node* b = loadIn(right.region);
    if (a == nullptr || b == nullptr || a->in[0] != b->in[0] || targetOf(left) != targetOf(right) ||
        module_[a->field()].owner != module_[b->field()].owner) {
      return false;
    }
    auto arguments = function_.edgeArguments(left.region, 0);
    std::ranges::replace(arguments, function_[left.region].first, function_[right.region].first);
    return arguments == function_.edgeArguments(right.region, 0) &&
           llvm::count(arguments, function_[right.region].first) == 1;
  }

  void hoistLoads(RegionId region) {
    for (const Edge edge : function_[region].successors) {
      const NodeId load = function_[edge.region].first;
      function_.unlink(load);
      function_.link(load, region, function_[region].last);
    }
  }

  /// A branch takes `edge` if `less < greater`.
  struct Order {
    NodeId less;
    NodeId greater;
    uint32_t edge;
  };

  std::optional<Order> strictOrderOf(RegionId region) const {
    const Node& branch = function_[function_[region].last];
    if (branch.op != Op::Branch) return std::nullopt;
    const Node& test = function_[function_.resolve(branch.in[0])];
    if (test.op != Op::Cmp || !isInteger(function_[test.in[0]].type)) return std::nullopt;
    switch (test.condition()) {
      case Condition::Lt: return Order{test.in[0], test.in[1], 0};
      case Condition::Ge: return Order{test.in[0], test.in[1], 1};
      case Condition::Gt: return Order{test.in[1], test.in[0], 0};
      case Condition::Le: return Order{test.in[1], test.in[0], 1};
      default: return std::nullopt;
    }
  }

  // A search's `a < b ? left : a > b ? right : found` => `a != b ? (a < b ? left : right) : found`.
  // Returns the region that now makes the choice, or None.
  RegionId testEqualityFirst(RegionId region) {
    const std::optional<Order> outerOrder = strictOrderOf(region);
    if (!outerOrder) return RegionId::None;
    const NodeId outer = function_[region].last;
    const RegionId rest = targetOf({region, 1 - outerOrder->edge});
    const NodeId inner = function_[rest].first;
    if (inner != function_[rest].last || function_[rest].predecessors.size() != 1 ||
        !function_[rest].phis.empty())
      return RegionId::None;
    const std::optional<Order> innerOrder = strictOrderOf(rest);
    if (!innerOrder || innerOrder->less != outerOrder->greater ||
        innerOrder->greater != outerOrder->less || !isUnpredictable(function_[outer]) ||
        !isChoiceOfFields(region, outerOrder->edge, rest, innerOrder->edge)) {
      return RegionId::None;
    }
    if (outerOrder->edge != 0) function_.swapSuccessors(region);
    if (innerOrder->edge != 0) function_.swapSuccessors(rest);
    builder_.setLine(function_[outer].line);
    const NodeId choice = builder_.compare(Condition::Lt, outerOrder->less, outerOrder->greater);
    const RegionId left = targetOf({region, 0});
    const RegionId right = targetOf({rest, 0});
    const double equal = function_.edgeProbability(region, 1) * function_.edgeProbability(rest, 1);
    function_.redirectEdge(region, 0, targetOf({rest, 1}), function_.edgeArguments(rest, 1));
    function_.redirectEdge(rest, 1, right);
    function_.redirectEdge(rest, 0, left);
    const NodeId isEqual = builder_.compare(Condition::Eq, outerOrder->less, outerOrder->greater);
    function_[outer].in[0] = isEqual;
    function_[outer].variant = function_[inner].variant;
    function_[outer].setProbability(equal, false);
    function_[inner].in[0] = choice;
    function_[inner].variant = 0;
    function_[inner].setProbability(0.5, false);
    function_[rest].frequency = function_.edgeFrequency(region, 1);
    return rest;
  }

  bool isWorthwhile(const Node& branch, llvm::ArrayRef<NodeId> ifTrue,
                    llvm::ArrayRef<NodeId> ifFalse) {
    const Node& condition = function_[function_.resolve(branch.in[0])];
    if (!isUnpredictable(branch)) return false;
    // What the condition or the other arm starts from is computed either way.
    known_.assign(condition.in.begin(), condition.in.end());
    size_t selects = 0;
    size_t speculated = 0;
    for (size_t i = 0; i < ifTrue.size(); ++i) {
      if (ifTrue[i] == ifFalse[i]) continue;
      if (isFloat(function_[ifTrue[i]].type) || ++selects > kMostSelects) return false;
      for (const auto& [value, other] :
           {std::pair(ifTrue[i], ifFalse[i]), std::pair(ifFalse[i], ifTrue[i])}) {
        if (llvm::is_contained(function_[other].in, value)) known_.push_back(value);
      }
      if (!isCheap(ifTrue[i], speculated) || !isCheap(ifFalse[i], speculated)) return false;
    }
    return true;
  }

  bool isCheap(NodeId id, size_t& speculated) {
    const Node& node = function_[function_.resolve(id)];
    if (isPinned(node.op) || node.inputCount == 0 || llvm::is_contained(known_, id)) return true;
    known_.push_back(id);
    return !isFloat(node.type) && ++speculated <= kMostSpeculatedNodes &&
           llvm::all_of(node.in, [&](NodeId input) { return isCheap(input, speculated); });
  }

  const Module& module_;
  Function& function_;
  Builder builder_;
  llvm::SmallVector<NodeId, 16> known_;
  bool hasChanged_ = false;
};

}  // namespace

bool convertToSelects(const Module& module, Function& function, const Cfg& cfg) {
  Converter converter(module, function);
  // Inner branches first, so that the ones around them can follow.
  for (const RegionId region : llvm::reverse(cfg.order())) converter.tryToConvert(region);
  return converter.hasChanged();
}

}  // namespace weir
