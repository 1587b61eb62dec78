// branch c, a, b;  a: jump m(x);  b: jump m(y)   =>   jump m(select(c, x, y))
//
// Both values are then always computed, so they must be cheap, and a branch that is stated to be
// predictable stays a branch.
#include "passes/simplify/convert_to_selects.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/builder.h"

namespace weir {
namespace {

constexpr size_t kMostSelects = 2;
constexpr size_t kMostSpeculatedNodes = 4;
constexpr double kPredictable = 0.1;

class Converter {
 public:
  explicit Converter(Function& function) : function_(function), builder_(function) {}

  void tryToConvert(RegionId region) {
    const Node branch = function_[function_[region].last];
    if (branch.op != Op::Branch) return;
    const Edge ifTrue = edgeIntoMerge(region, 0);
    const Edge ifFalse = edgeIntoMerge(region, 1);
    const RegionId merge = targetOf(ifTrue);
    if (merge != targetOf(ifFalse) || merge == region) return;
    auto arguments = function_.edgeArguments(ifTrue.region, ifTrue.index);
    const auto others = function_.edgeArguments(ifFalse.region, ifFalse.index);
    if (arguments != others && !isWorthwhile(branch, arguments, others)) return;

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
    function_.mergeSuccessorInto(region);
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

  bool isWorthwhile(const Node& branch, llvm::ArrayRef<NodeId> ifTrue,
                    llvm::ArrayRef<NodeId> ifFalse) {
    const Node& condition = function_[function_.resolve(branch.in[0])];
    if (condition.op == Op::GcFlag || condition.op == Op::GcTest)
      return false;  // Left to coalescing.
    if (branch.hasStatedProbability() &&
        std::min(branch.probability(), 1 - branch.probability()) < kPredictable) {
      return false;
    }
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

  Function& function_;
  Builder builder_;
  llvm::SmallVector<NodeId, 16> known_;
};

}  // namespace

void convertToSelects(Function& function, const Cfg& cfg) {
  Converter converter(function);
  // Inner branches first, so that the ones around them can follow.
  for (const RegionId region : llvm::reverse(cfg.order())) converter.tryToConvert(region);
}

}  // namespace weir
