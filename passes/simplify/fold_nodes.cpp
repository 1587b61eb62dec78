#include "passes/simplify/fold_nodes.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/evaluate.h"
#include "ir/graph/multiway.h"
#include "ir/graph/peepholes.h"
#include "passes/simplify/divide_by_constant.h"
#include "passes/simplify/known_memory.h"

namespace weir {
namespace {

class NodeFolder {
 public:
  NodeFolder(const Module& module, Function& function, const Cfg& cfg)
      : module_(module),
        function_(function),
        cfg_(cfg),
        builder_(function),
        firstNewNode_(function.nodeCount()),
        facts_(function.nodeCount()) {
    if (function.stage < Stage::SlowPaths) memory_.emplace(module.model(), function, cfg);
  }

  bool run() {
    function_.resetValueNumbers();
    for (const RegionId region : cfg_.order()) {
      region_ = region;
      if (isCutOff()) {
        removeEdgesFrom(0);
        continue;
      }
      foldPhis();
      learnFromBranch();
      if (memory_) memory_->enter(region);
      for (const NodeId id : function_.chain(region)) {
        foldPinned(id);
        if (memory_) memory_->visit(id);
      }
      if (memory_) memory_->leave(region);
      for (const Edge edge : function_[region].successors) {
        for (const NodeId phi : function_[edge.region].phis) canonicalizeInput(phi, edge.index);
      }
    }
    return removedEdge_;
  }

 private:
  /// A fact holds in the region that it names, from where it was learnt, and in all it dominates.
  struct Facts {
    RegionId nonZeroIn = RegionId::None;
    RegionId zeroIn = RegionId::None;
    bool isCanonical = false;
  };

  bool holdsHere(RegionId region) const {
    return region != RegionId::None && cfg_.dominates(region, region_);
  }

  bool isCutOff() const {
    return removedEdge_ && llvm::all_of(function_[region_].predecessors, [this](Edge edge) {
             return cfg_.dominates(region_, edge.region);
           });
  }

  bool needsFolding(NodeId id) const {
    return indexOf(id) < firstNewNode_ && !isPinned(function_[id].op) && !facts_[id].isCanonical;
  }

  /// Folds the pure nodes under `root`, inputs first.
  NodeId canonical(NodeId root) {
    root = function_.resolve(root);
    if (!needsFolding(root)) return root;
    pending_.push_back(root);
    while (!pending_.empty()) {
      const NodeId id = pending_.back();
      for (NodeId& input : function_.inputs(id)) {
        input = function_.resolve(input);
        if (!needsFolding(input)) continue;
        pending_.push_back(input);
        break;
      }
      if (pending_.back() != id) continue;
      pending_.pop_back();
      facts_[id].isCanonical = true;
      if (const NodeId folded = builder_.refold(id); folded != id) function_.replace(id, folded);
    }
    return function_.resolve(root);
  }

  void canonicalizeInput(NodeId id, size_t index) {
    const NodeId input = canonical(function_.inputs(id)[index]);
    function_.inputs(id)[index] = input;
  }

  void foldPhis() {
    if (region_ == Function::kEntry || cfg_.isLoopHeader(region_)) return;
    llvm::erase_if(function_[region_].phis, [this](NodeId phi) {
      if (!llvm::all_equal(function_.inputs(phi))) return false;
      function_.replace(phi, function_.inputs(phi)[0]);
      return true;
    });
  }

  void learn(NodeId value, bool isNonZero) {
    RegionId& where = isNonZero ? facts_.grownTo(value).nonZeroIn : facts_.grownTo(value).zeroIn;
    if (!holdsHere(where)) where = region_;
  }

  void learnFromBranch() {
    if (function_[region_].predecessors.size() != 1) return;
    const Edge edge = function_[region_].predecessors[0];
    const Node& branch = function_[function_[edge.region].last];
    if (branch.op != Op::Branch || cfg_.isBackEdge(edge.region, region_)) return;
    const bool outcome = edge.index == 0;
    learn(branch.in[0], outcome);
    if (const Node& test = function_[branch.in[0]]; comparesWithZero(test)) {
      learn(test.in[0], outcome == (test.condition() == Condition::Ne));
    }
  }

  bool comparesWithZero(const Node& test) const {
    return test.op == Op::Cmp && isEquality(test.condition()) &&
           function_[test.in[1]].isConstant(0) && !isFloat(function_[test.in[1]].type);
  }

  std::optional<bool> isNonZero(NodeId id) const {
    const Node& node = function_[id];
    if (node.op == Op::Const) return node.immediate != 0;
    if (node.op == Op::New || node.op == Op::NewArray || node.op == Op::Init ||
        node.op == Op::InitArray) {
      return true;
    }
    if (facts_.covers(id) && holdsHere(facts_[id].nonZeroIn)) return true;
    if (facts_.covers(id) && holdsHere(facts_[id].zeroIn)) return false;
    if (!comparesWithZero(node) || function_[node.in[0]].op == Op::Cmp) return std::nullopt;
    const std::optional<bool> operand = isNonZero(node.in[0]);
    if (!operand) return std::nullopt;
    return *operand == (node.condition() == Condition::Ne);
  }

  void foldPinned(NodeId id) {
    for (size_t i = 0; i < function_[id].inputCount; ++i) canonicalizeInput(id, i);
    const Node& node = function_[id];
    if (node.isChecked()) return;
    switch (node.op) {
      case Op::Branch: foldBranch(id); break;
      case Op::Length: foldLength(id); break;
      case Op::Switch:
      case Op::JumpTable: foldMultiway(id); break;
      case Op::TagOf: foldTag(id); break;
      case Op::Div:
      case Op::Rem:
      case Op::UDiv:
      case Op::URem: foldDivision(id); break;
      case Op::CheckBounds:
      case Op::CheckRange: foldRangeCheck(id); break;
      default:
        if (isRawAccess(node.op)) foldAddress(function_, id);
        if (isCheck(node.op)) foldZeroCheck(id);
    }
  }

  /// For a node whose result, or success, follows from its inputs alone.
  void reuseDominating(NodeId id) {
    NodeId& known = function_.numbered(function_[id]);
    if (known == NodeId::None || !holdsHere(function_[known].control)) {
      known = id;
    } else if (function_[id].type == Type::Void) {
      function_.remove(id);
    } else {
      function_.replace(id, known);
    }
  }

  void foldZeroCheck(NodeId id) {
    const NodeId value = function_[id].in[0];
    if (isNonZero(value) == true) {
      function_.remove(id);
    } else {
      learn(value, true);
    }
  }

  void foldRangeCheck(NodeId id) {
    const Node& check = function_[id];
    const Node& value = function_[check.in[0]];
    const Node& limit = function_[check.in[1]];
    const bool areConstant = value.op == Op::Const && limit.op == Op::Const;
    if ((areConstant &&
         holds(ruleOf(check.op).passes, Type::I32, value.immediate, limit.immediate)) ||
        (check.op == Op::CheckRange && (value.isConstant(0) || check.in[0] == check.in[1]))) {
      function_.remove(id);
    } else {
      reuseDominating(id);
    }
  }

  void foldLength(NodeId id) {
    const Node& array = function_[function_[id].in[0]];
    if (array.op == Op::NewArray || array.op == Op::InitArray) {
      function_.replace(id, array.in[array.op == Op::InitArray ? 1 : 0]);
    } else {
      reuseDominating(id);
    }
  }

  void foldTag(NodeId id) {
    const Node object = function_[function_[id].in[0]];
    if (object.op == Op::New || object.op == Op::Init)
      return replaceByTag(id, module_[object.structId()].tag);
    if (!object.makesArray()) return reuseDominating(id);
    const NodeId given = object.in[object.op == Op::InitArray ? 2 : 1];
    if (given != NodeId::None) return function_.replace(id, given);
    replaceByTag(id, module_.model().arrayTag(object.storage));
  }
  void replaceByTag(NodeId id, uint64_t tag) {
    function_.replace(id, builder_.constant(Type::I64, static_cast<int64_t>(tag)));
  }

  void foldDivision(NodeId id) {
    const Node node = function_[id];
    const int64_t divisor = function_[node.in[1]].immediate;
    if (function_[node.in[1]].op != Op::Const || divisor == 0) return reuseDominating(id);
    builder_.setLine(node.line);
    function_.replace(id, needsNoRounding(node, divisor)
                              ? divideRoundingDown(builder_, node.op, node.in[0], divisor)
                              : divideByConstant(builder_, node.op, node.in[0], divisor));
  }

  /// Whether a signed division by 2^k is of a value that is not negative, or is a multiple of it.
  bool needsNoRounding(const Node& division, int64_t divisor) {
    if ((division.op != Op::Div && division.op != Op::Rem) || divisor < 0 ||
        !std::has_single_bit(static_cast<uint64_t>(divisor)))
      return false;
    const Node& dividend = function_[division.in[0]];
    const Node& mask = function_[dividend.op == Op::And ? dividend.in[1] : NodeId::None];
    return dividend.op == Op::Length || dividend.op == Op::Zext ||
           (mask.op == Op::Const && mask.immediate >= 0) ||
           isNonZero(builder_.binary(Op::And, division.in[0], divisor - 1)) == false;
  }

  void foldBranch(NodeId id) {
    dropNegation(function_, region_);
    const std::optional<bool> outcome = isNonZero(function_[id].in[0]);
    if (outcome) keepOnlyEdge(id, *outcome ? 0 : 1);
  }

  void foldMultiway(NodeId id) {
    const Multiway multiway(function_, id);
    const Node& value = function_[multiway.value];
    if (value.op != Op::Const) return;
    const auto matches = [&](NodeId each) { return function_[each].immediate == value.immediate; };
    const uint64_t taken = function_[id].op == Op::Switch
                               ? llvm::find_if(multiway.cases, matches) - multiway.cases.begin()
                               : value.immediate;
    if (taken < function_[region_].successors.size())
      keepOnlyEdge(id, static_cast<uint32_t>(taken));
  }

  void keepOnlyEdge(NodeId terminator, uint32_t kept) {
    removeEdgesFrom(kept + 1);
    for (uint32_t edge = kept; edge-- > 0;) function_.removeEdge(region_, edge);
    function_.remove(terminator);
    builder_.appendTo(region_);
    builder_.emit({.op = Op::Jump});
    removedEdge_ = true;
  }

  // Last first, so that each takes constant time.
  void removeEdgesFrom(uint32_t first) {
    for (auto edge = static_cast<uint32_t>(function_[region_].successors.size()); edge-- > first;)
      function_.removeEdge(region_, edge);
  }

  const Module& module_;
  Function& function_;
  const Cfg& cfg_;
  Builder builder_;
  uint32_t firstNewNode_;
  IdVector<NodeId, Facts> facts_;
  std::optional<KnownMemory> memory_;
  llvm::SmallVector<NodeId, 32> pending_;
  RegionId region_ = Function::kEntry;
  bool removedEdge_ = false;
};

}  // namespace

void dropNegation(Function& function, RegionId region) {
  Node& branch = function[function[region].last];
  if (branch.op != Op::Branch) return;
  if (const Node& test = function[branch.in[0]];
      test.op == Op::Xor && function[test.in[1]].isConstant(1)) {
    branch.in[0] = test.in[0];
    function.swapSuccessors(region);
  }
}

bool foldNodes(const Module& module, Function& function, const Cfg& cfg) {
  return NodeFolder(module, function, cfg).run();
}

}  // namespace weir
