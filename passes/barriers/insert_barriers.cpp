#include "passes/barriers/insert_barriers.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/analysis/schedule.h"
#include "ir/edit/sites.h"
#include "ir/graph/access.h"
#include "ir/graph/range_access.h"
#include "passes/barriers/object_size.h"
#include "passes/simplify/split_checks.h"

namespace weir {
namespace {

class BarrierInserter {
 public:
  BarrierInserter(const Module& module, Function& function)
      : module_(module), model_(module.model()), function_(function), builder_(function) {
    for (const Barrier& barrier : model_.barriers) sites_ |= bitOf(barrier.site);
  }

  void run() {
    if (has(BarrierSite::RefComparison)) guardComparisons();
    const auto isGuarded = [](const Node& node) {
      return anyOf(isAccess(node.op), isChunk(node.op));
    };
    for (const NodeId id : findNodes(function_, isGuarded))
      isChunk(function_[id].op) ? guardChunk(id) : guardAccess(id);
  }

 private:
  static unsigned bitOf(BarrierSite site) { return 1U << static_cast<unsigned>(site); }
  bool has(BarrierSite site) const { return (sites_ & bitOf(site)) != 0; }

  /// Emits the barriers of a site, and returns what they make of the first argument.
  NodeId apply(BarrierSite site, llvm::ArrayRef<NodeId> arguments) {
    NodeId first = arguments[0];
    if (!has(site)) return first;
    for (size_t i = 0; i < model_.barriers.size(); ++i) {
      const Barrier& barrier = model_.barriers[i];
      if (barrier.site != site) continue;
      const Type type = model_.bodies[barrier.body].resultType();
      const Guard guard = barrier.mask == 0 ? Guard::None : Guard::Flag;
      llvm::SmallVector<NodeId, 5> inputs(arguments);
      inputs[0] = first;
      if (barrier.elisions.coversObject && isFieldAccess_)
        inputs[1] = builder_.constant(Type::I64, 0);
      const NodeId id = builder_.emit({.op = Op::Barrier,
                                       .type = type,
                                       .variant = static_cast<uint8_t>(guard),
                                       .immediate = static_cast<int64_t>(i)},
                                      inputs);
      if (type != Type::Void) first = id;
    }
    return first;
  }

  void guardAccess(NodeId id) {
    const Access access(module_, function_, id);
    isFieldAccess_ = access.index == NodeId::None;
    builder_.insertBefore(id);
    const NodeId object = apply(access.objectSite(), {access.object});
    function_.inputs(id).front() = object;
    if (!access.holdsReference()) return;

    const NodeId offset = access.index == NodeId::None
                              ? builder_.constant(Type::I64, access.offset)
                              : buildElementOffset(model_, builder_, access.storage, access.index);
    NodeId value = access.value;
    if (access.writes()) {
      if (!function_[value].isConstant(0)) value = apply(BarrierSite::StoredRef, {value});
      function_.inputs(id).back() = value;
      apply(BarrierSite::BeforeRefStore, {object, offset});
    }
    if (access.reads && has(access.resultSite())) {
      // The users must get the filtered result, so the access moves into a new node.
      Node moved = function_[id];
      moved.name = NameId::None;
      const NodeId raw = builder_.emit(moved, llvm::SmallVector<NodeId, 4>(function_.inputs(id)));
      const NodeId result = access.compares() ? apply(access.resultSite(),
                                                      {raw, object, offset, access.expected, value})
                                              : apply(access.resultSite(), {raw, object, offset});
      builder_.insertAfter(id);
      function_.replace(id, result);
    } else {
      builder_.insertAfter(id);
    }
    if (access.writes()) apply(BarrierSite::AfterRefStore, {object, offset, value});
  }

  // The source may be the written array, so it is resolved once that has been copied.
  void guardChunk(NodeId id) {
    const RangeAccess range(function_[id].op);
    const bool holdsReferences = function_[id].storage == Type::Ref;
    llvm::SmallVector<NodeId, 5> inputs(function_.inputs(id));
    const auto filter = [&](BarrierSite site, size_t at) {
      inputs[at] = apply(site, {inputs[at]});
    };
    const auto applyToRange = [&](BarrierSite site, size_t array, size_t start) {
      if (!holdsReferences || !has(site)) return;
      apply(site, {inputs[array], buildElementOffset(model_, builder_, Type::Ref, inputs[start]),
                   builder_.unary(Op::Zext, Type::I64, inputs[range.extent])});
    };
    isFieldAccess_ = false;
    builder_.insertBefore(id);
    filter(BarrierSite::WrittenObject, range.array);
    if (range.copies) {
      filter(BarrierSite::ReadObject, RangeAccess::kSource);
      applyToRange(BarrierSite::BeforeRangeLoad, RangeAccess::kSource, RangeAccess::kSourceStart);
    } else if (holdsReferences && !function_[inputs[RangeAccess::kValue]].isConstant(0)) {
      filter(BarrierSite::StoredRef, RangeAccess::kValue);
    }
    applyToRange(BarrierSite::BeforeRangeStore, range.array, range.start);
    function_.setInputs(id, inputs);
    builder_.insertAfter(id);
    applyToRange(BarrierSite::AfterRangeStore, range.array, range.start);
  }

  bool comparesObjects(const Node& node) const {
    return node.op == Op::Cmp && isReference(function_[node.in[0]].type) &&
           function_[node.in[0]].op != Op::Const && function_[node.in[1]].op != Op::Const;
  }

  NodeId wide(NodeId reference) {
    const NodeId value = function_.resolve(reference);
    return function_[value].type == Type::Ref ? value
                                              : builder_.unary(Op::Decode, Type::Ref, value);
  }

  // A comparison floats, but its barrier needs a place: it takes the one it was scheduled for.
  void guardComparisons() {
    bool any = false;
    for (const NodeId id : function_.nodeIds()) any |= comparesObjects(function_[id]);
    if (!any) return;
    const Cfg cfg(function_);
    ensureFrequencies(function_, cfg);
    const Schedule schedule(function_, cfg);
    for (const RegionId region : cfg.order()) {
      NodeId nextPinned = function_[region].first;
      for (const NodeId id : schedule.nodesIn(region)) {
        const Node node = function_[id];
        if (id == nextPinned) nextPinned = node.next;
        if (!comparesObjects(node)) continue;
        builder_.insertBefore(nextPinned);
        const NodeId left = wide(node.in[0]);
        const NodeId right = wide(node.in[1]);
        const NodeId same = builder_.emit({.op = Op::Same, .type = Type::Bool}, {left, right});
        const NodeId equal = apply(BarrierSite::RefComparison, {same, left, right});
        const int64_t negate = node.condition() == Condition::Ne ? 1 : 0;
        function_.replace(id, builder_.binary(Op::Xor, equal, negate));
      }
    }
    // Nothing simplifies after this pass, and a select can absorb such a negation.
    for (const NodeId id : function_.nodeIds()) {
      if (function_[id].op != Op::Select) continue;
      const NodeId condition = function_.resolve(function_[id].in[0]);
      if (function_[condition].op != Op::Xor) continue;
      function_[id].in[0] = condition;
      if (const NodeId folded = builder_.refold(id); folded != id) function_.replace(id, folded);
    }
  }

  const Module& module_;
  const GcModel& model_;
  Function& function_;
  Builder builder_;
  unsigned sites_ = 0;
  bool isFieldAccess_ = false;
};

}  // namespace

void insertBarriers(const Module& module, Function& function) {
  if (module.model().barriers.empty()) return;
  splitChecks(module, function);
  BarrierInserter(module, function).run();
}

}  // namespace weir
