#include "passes/check/demands.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/access.h"
#include "ir/graph/range_access.h"

namespace weir::check {
namespace {

class DemandFinder {
 public:
  DemandFinder(const Graph& graph, const Barrier& barrier)
      : graph_(graph), function_(graph.function), values_(graph.values), barrier_(barrier) {}

  std::vector<Demand> run() {
    for (const RegionId region : graph_.cfg.order()) {
      for (const NodeId id : function_.chain(region)) {
        if ((graph_.states.before(id) & statesThatRun(barrier_)) != 0) visit(id);
      }
    }
    return std::move(demands_);
  }

 private:
  bool isAt(BarrierSite site) const { return barrier_.site == site; }

  void visit(NodeId id) {
    const Node& node = function_[id];
    if (isAccess(node.op)) {
      visitAccess(id);
    } else if (isChunk(node.op)) {
      visitChunk(id);
    } else if (node.op == Op::Barrier) {
      visitBarrier(id);
    } else if (node.op == Op::Same && isAt(BarrierSite::RefComparison)) {
      const Operands compared{values_.termOf(node.in[0]), values_.termOf(node.in[1])};
      if (!compared[0].isZero() && !compared[1].isZero()) demands_.push_back({id, compared});
    }
  }

  void resolve(NodeId id, BarrierSite site, NodeId reference) {
    if (isAt(site)) demands_.push_back({id, {values_.termOf(reference)}});
  }

  Term elementOffset(NodeId index) const {
    return values_.termOf(index, 1U << graph_.model.sizeShiftOf(Type::Ref),
                          graph_.model.objects.arrayDataOffset);
  }

  void visitAccess(NodeId id) {
    const Access access(graph_.module, function_, id);
    resolve(id, access.objectSite(), access.object);
    if (!access.holdsReference()) return;
    if (access.writes()) resolve(id, BarrierSite::StoredRef, access.value);
    const bool isAtStore = isAt(BarrierSite::BeforeRefStore) || isAt(BarrierSite::AfterRefStore);
    if (!(access.writes() && isAtStore) && !(access.reads && isAt(access.resultSite()))) return;
    const Term offset = access.index != NodeId::None
                            ? elementOffset(access.index)
                            : Term{.constant = barrier_.elisions.coversObject ? 0 : access.offset};
    demands_.push_back({id, {values_.termOf(access.object), offset}, access.value});
  }

  void visitChunk(NodeId id) {
    const RangeAccess range(function_[id].op);
    const llvm::ArrayRef<NodeId> inputs = function_.inputs(id);
    resolve(id, BarrierSite::WrittenObject, inputs[range.array]);
    if (range.copies) resolve(id, BarrierSite::ReadObject, inputs[RangeAccess::kSource]);
    if (function_[id].storage != Type::Ref) return;
    const NodeId value = range.copies ? NodeId::None : inputs[RangeAccess::kValue];
    if (!range.copies) resolve(id, BarrierSite::StoredRef, value);
    const auto demand = [&](size_t array, size_t start) {
      demands_.push_back({id,
                          {values_.termOf(inputs[array]), elementOffset(inputs[start]),
                           values_.termOf(inputs[range.extent])},
                          value});
    };
    if (isAt(BarrierSite::BeforeRangeStore) || isAt(BarrierSite::AfterRangeStore)) {
      demand(range.array, range.start);
    } else if (range.copies && isAt(BarrierSite::BeforeRangeLoad)) {
      demand(RangeAccess::kSource, RangeAccess::kSourceStart);
    }
  }

  // A barrier that looks at slots must look in the same copy of the object as its operation.
  void visitBarrier(NodeId id) {
    const Node& node = function_[id];
    const auto precedesStore = [&](const Barrier& other) {
      return (other.site == BarrierSite::BeforeRefStore ||
              other.site == BarrierSite::BeforeRangeStore) &&
             graph_.doesWorkOf(node, other);
    };
    if ((isAt(BarrierSite::WrittenObject) && llvm::any_of(graph_.model.barriers, precedesStore)) ||
        (isAt(BarrierSite::ReadObject) && graph_.isAt(node, BarrierSite::BeforeRangeLoad))) {
      demands_.push_back({id, {operandsOf(graph_, id)[0]}});
    }
  }

  const Graph& graph_;
  const Function& function_;
  const Values& values_;
  const Barrier& barrier_;
  std::vector<Demand> demands_;
};

}  // namespace

std::vector<Demand> findDemands(const Graph& graph, const Barrier& barrier) {
  return DemandFinder(graph, barrier).run();
}

Operands operandsOf(const Graph& graph, NodeId barrier) {
  const Node& node = graph.function[barrier];
  const bool isRange = graph.isAt(node, BarrierSite::BeforeRangeLoad) ||
                       graph.isAt(node, BarrierSite::BeforeRangeStore) ||
                       graph.isAt(node, BarrierSite::AfterRangeStore);
  const llvm::ArrayRef<NodeId> inputs = graph.function.inputs(barrier)
                                            .drop_front(node.type == Type::Void ? 0 : 1)
                                            .take_front(isRange ? 3 : 2);
  Operands operands;
  for (size_t i = 0; i < inputs.size(); ++i) operands[i] = graph.values.termOf(inputs[i]);
  return operands;
}

}  // namespace weir::check
