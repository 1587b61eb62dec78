// The rules are those of Elisions, and docs/barriers.md argues each. They share one premise: the GC
// state has not changed since the fact was established. So every fact dies at a safepoint, on any
// path, and the cold edge of a poll or of a later allocation is such a path.
#include "passes/barriers/elide_barriers.h"

#include "ir/branchless.h"
#include "ir/edit/inliner.h"
#include "ir/graph/gc_model.h"
#include "passes/common/forward_facts.h"
#include "passes/common/remarks.h"

namespace weir {
namespace {

using Repeats = Elisions::Repeats;

class Elider {
 public:
  Elider(const GcModel& model, Function& function, Remarks* remarks)
      : model_(model),
        function_(function),
        remarks_(remarks),
        builder_(function),
        order_(function),
        facts_(function, order_),
        uses_(function.nodeCount()) {}

  void run() {
    classifyUses();
    for (const RegionId region : order_.order()) {
      facts_.enter(region);
      for (const NodeId id : function_.chain(region)) visit(id);
      facts_.leave(region);
    }
    redirectNullTests();
  }

 private:
  enum class Kind : uint8_t { Fresh, Writable, Readable, Done };
  struct Fact {
    Kind kind;
    NodeId object;
    NodeId detail = NodeId::None;  // The resolved object, or for Done the barrier.
    bool operator==(const Fact&) const = default;
  };
  struct Uses {
    bool needsObject = false;      // More than a null test uses it.
    bool floats = false;           // A pure node may pass it on, at a place that is not known.
    NodeId isNull = NodeId::None;  // For a barrier that became a null test.
  };

  bool isNull(NodeId id) const { return function_[id].isConstant(0); }

  void classifyUses() {
    for (const NodeId id : function_.nodeIds()) {
      const Node& node = function_[id];
      const bool compares = node.op == Op::Cmp;
      const bool testsForNull = isNull(choose(compares, node.in[1], NodeId::None));
      nullTests_.pushIf(testsForNull, id);
      const bool needsObject = allOf(node.op != Op::Forward, !testsForNull);
      const bool passesOn = allOf(needsObject, !isPinned(node.op), !compares);
      function_.forEachPaddedInput(id, [&](NodeId input) {
        uses_[input].needsObject |= needsObject;
        uses_[input].floats |= passesOn;
      });
    }
  }

  /// Looks through the barriers that resolve an object, to what names it in the source.
  NodeId identityOf(NodeId id) const {
    while (function_[id].op == Op::Barrier && resolves(model_.barrierOf(function_[id]).site)) {
      id = function_.resolve(function_[id].in[0]);
    }
    return id;
  }
  static bool resolves(BarrierSite site) {
    return site == BarrierSite::ReadObject || site == BarrierSite::WrittenObject ||
           site == BarrierSite::StoredRef;
  }

  const Fact* find(Kind kind, NodeId object) const {
    return facts_.find(
        [&](const Fact& fact) { return fact.kind == kind && fact.object == object; });
  }
  void forget(Kind kind) {
    facts_.forget([kind](const Fact& fact) { return fact.kind == kind; });
  }

  void visit(NodeId id) {
    function_.forEachPaddedInput(id, [this](NodeId& input) { input = function_.resolve(input); });
    const Node& node = function_[id];
    if (node.op == Op::Barrier) return visitBarrier(id);
    if (facts_.empty() && supersedable_.empty() && node.op != Op::Init && node.op != Op::InitArray)
      return;
    if (isCheck(node.op) || node.isChecked() || isTerminator(node.op) || isCall(node.op) ||
        node.op == Op::GcCall) {
      supersedable_.clear();
    }
    if (model_.maySafepoint(node)) return facts_.clear();
    // A callee, or the thread that an atomic access synchronises with, may have written to a copy.
    if (readsMemory(node.op) && writesMemory(node.op)) forget(Kind::Readable);
    noteEscapes(id);
    if ((node.op == Op::Init || node.op == Op::InitArray) && !uses_[id].floats)
      facts_.add({Kind::Fresh, id});
  }

  void noteEscapes(NodeId id) {
    const auto escape = [this](NodeId value) {
      if (function_[value].type != Type::Ref) return;
      const Fact fresh{Kind::Fresh, identityOf(function_.resolve(value))};
      facts_.forget([&](const Fact& fact) { return fact == fresh; });
    };
    const Node& node = function_[id];
    if (isTerminator(node.op)) {
      for (const Edge edge : function_[node.control].successors) {
        for (const NodeId phi : function_[edge.region].phis)
          escape(function_.inputs(phi)[edge.index]);
      }
    } else if (isChunk(node.op)) {
      if (node.op == Op::FillChunk) escape(function_.inputs(id).back());
    } else if (!isCheck(node.op) && !readsHeader(node.op) && node.op != Op::Same) {
      llvm::for_each(function_.inputs(id).drop_front(isAccess(node.op) ? 1 : 0), escape);
    }
  }

  void visitBarrier(NodeId id) {
    const Barrier& barrier = model_.barrierOf(function_[id]);
    const Elisions& rules = barrier.elisions;
    const llvm::ArrayRef<NodeId> inputs = function_.inputs(id);
    if (inputs.empty()) return;
    const bool hasResult = function_[id].type != Type::Void;
    const NodeId object = identityOf(inputs[0]);
    const NodeId value = barrier.site == BarrierSite::AfterRefStore ? inputs[2] : inputs[0];
    if (rules.onNullTest && !uses_[id].needsObject) return testForNullInstead(id);
    const NodeId unfiltered = hasResult ? inputs[0] : NodeId::None;
    if (rules.onNull && isNull(value)) return drop(id, "null value", unfiltered);
    if (rules.onFreshObject && find(Kind::Fresh, object) != nullptr)
      return drop(id, "fresh object", unfiltered);
    if (resolves(barrier.site)) return visitResolving(id, barrier, object);
    if (barrier.site != BarrierSite::BeforeRefStore && barrier.site != BarrierSite::AfterRefStore)
      return;

    const auto isRepeatOf = [&](NodeId earlier) {
      const Node& other = function_[earlier];
      return other.immediate == function_[id].immediate && other.in[1] == inputs[1] &&
             identityOf(other.in[0]) == object;
    };
    if (rules.repeats == Repeats::KeepFirst) {
      if (facts_.find([&](const Fact& fact) {
            return fact.kind == Kind::Done && fact.object == object && isRepeatOf(fact.detail);
          })) {
        return drop(id, "logged slot");
      }
      facts_.add({Kind::Done, object, id});
    } else if (rules.repeats == Repeats::KeepLast) {
      keepLast(id, llvm::find_if(supersedable_, isRepeatOf));
    }
  }

  void drop(NodeId barrier, std::string_view rule, NodeId result = NodeId::None) {
    if (remarks_ != nullptr) remarks_->elided(function_, barrier, rule);
    replaceSite(function_, barrier, result);
  }

  // The test is pinned where the barrier was, so the raw reference never lives across a safepoint.
  void testForNullInstead(NodeId barrier) {
    const NodeId raw = function_[barrier].in[0];
    builder_.insertBefore(barrier);
    uses_[barrier].isNull =
        builder_.emit({.op = Op::Same, .type = Type::Bool}, {raw, builder_.constant(Type::Ref, 0)});
    drop(barrier, "null test");
  }

  void redirectNullTests() {
    for (const NodeId test : nullTests_) {
      const NodeId isNull = uses_[function_[test].in[0]].isNull;
      if (isNull == NodeId::None) continue;
      function_.replace(
          test,
          builder_.binary(Op::Xor, isNull, function_[test].condition() == Condition::Ne ? 1 : 0));
    }
  }

  void keepLast(NodeId id, NodeId* earlier) {
    constexpr size_t kMostRemembered = 16;
    if (earlier != supersedable_.end()) return drop(std::exchange(*earlier, id), "repeated later");
    if (supersedable_.size() == kMostRemembered) supersedable_.erase(supersedable_.begin());
    supersedable_.push_back(id);
  }

  void visitResolving(NodeId id, const Barrier& barrier, NodeId object) {
    const bool writes = barrier.site == BarrierSite::WrittenObject;
    const bool mayReuse = barrier.elisions.repeats == Repeats::KeepFirst;
    const Fact* known = find(Kind::Writable, object);
    if (known == nullptr && !writes) known = find(Kind::Readable, object);
    if (known != nullptr && mayReuse) return drop(id, "resolved object", known->detail);
    // Any object that was resolved for reading may be the one that this copies.
    if (writes) forget(Kind::Readable);
    if (mayReuse) facts_.add({writes ? Kind::Writable : Kind::Readable, object, id});
  }

  const GcModel& model_;
  Function& function_;
  Remarks* remarks_;
  Builder builder_;
  RegionOrder order_;
  ForwardFacts<Fact> facts_;
  IdVector<NodeId, Uses> uses_;
  PlainVector<NodeId> nullTests_;
  llvm::SmallVector<NodeId, 16> supersedable_;  // With no trap, call or branch since.
};

}  // namespace

void elideBarriers(const Module& module, Function& function, Remarks* remarks) {
  for (const NodeId id : function.nodeIds()) {
    if (function[id].op == Op::Barrier) return Elider(module.model(), function, remarks).run();
  }
}

}  // namespace weir
