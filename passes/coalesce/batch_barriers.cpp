// Each logging barrier becomes an append at a cursor that is an ordinary value. One check for room
// covers as many appends as the model allows, across branches; a loop checks once in each trip.
//
// The cursor is committed to the thread before anything that could see it: a check that may trap,
// a call, and the end of each region. After whatever may move it, it is read again. Each append
// stays between the same accesses to its slot as the barrier that it replaces.
#include "passes/coalesce/batch_barriers.h"

#include <llvm/ADT/DenseSet.h>

#include "ir/analysis/region_order.h"
#include "ir/graph/builder.h"
#include "ir/graph/gc_model.h"

namespace weir {
namespace {

class Batcher {
 public:
  Batcher(const Module& module, Function& function, const Barrier& barrier)
      : module_(module),
        model_(module.model()),
        function_(function),
        barrier_(barrier),
        steps_(barrier.batching.value_or(Batching{})),
        builder_(function),
        atEnd_(function.regionCount()) {}

  bool hasWork() const {
    for (const RegionId region : function_.regionIds()) {
      if (function_[region].version != Version::Marking) continue;
      for (const NodeId id : function_.chain(region)) {
        if (isBatched(function_[id])) return true;
      }
    }
    return false;
  }

  bool isBatched(const Node& node) const {
    return node.op == Op::Barrier && node.guard() == Guard::None &&
           &model_.barrierOf(node) == &barrier_ &&
           function_[node.control].version == Version::Marking;
  }

  void run(const RegionOrder& regions) {
    for (const RegionId region : regions.order()) {
      if (function_[region].version != Version::Marking) continue;
      enter(region);
      for (const NodeId id : function_.chain(region)) visit(id);
      atEnd_[region] = log_;
    }
    while (!usedPhis_.empty()) completePhi(usedPhis_.pop_back_val());
    for (const NodeId phi : phis_) {
      if (isUsed_.contains(phi)) continue;
      function_[function_[phi].control].phis.pop_back();
      function_.remove(phi);
    }
  }

 private:
  struct Log {
    NodeId cursor = NodeId::None;
    uint32_t room = 0;
  };

  NodeId emitStep(uint32_t step, llvm::ArrayRef<NodeId> inputs = {}) {
    return builder_.emit({.op = Op::Barrier,
                          .type = model_.bodies[model_.barriers[step].body].resultType(),
                          .variant = static_cast<uint8_t>(Guard::None),
                          .immediate = step},
                         inputs);
  }

  // A predecessor that has not been visited has no cursor and no room, so loops check again.
  void enter(RegionId region) {
    const auto& predecessors = function_[region].predecessors;
    log_ = predecessors.empty() ? Log{} : atEnd_[predecessors[0].region];
    if (predecessors.size() <= 1) return;
    for (const Edge edge : predecessors) log_.room = std::min(log_.room, atEnd_[edge.region].room);
    log_.cursor = phis_.emplace_back(function_.addPhi(region, Type::Ptr));
  }

  // A merge gets its phi before it is known whether anything after it logs.
  void noteUse(NodeId cursor) {
    if (function_[cursor].op == Op::Phi && isUsed_.insert(cursor).second)
      usedPhis_.push_back(cursor);
  }

  void completePhi(NodeId phi) {
    const RegionId region = function_[phi].control;
    for (size_t i = 0; i < function_[phi].inputCount; ++i) {
      const Edge edge = function_[region].predecessors[i];
      NodeId cursor = atEnd_[edge.region].cursor;
      if (cursor == NodeId::None) {
        const bool isOwnEdge = function_[edge.region].successors.size() == 1;
        const RegionId source =
            isOwnEdge ? edge.region : function_.splitEdge(edge.region, edge.index);
        builder_.insertBefore(function_[source].last);
        cursor = emitStep(steps_.read);
      }
      noteUse(cursor);
      function_.inputs(phi)[i] = cursor;
    }
  }

  bool mayMoveCursor(const Node& node) const {
    if (node.op != Op::Barrier)
      return writesMemory(node.op) && !isAccess(node.op) && node.op != Op::Init &&
             node.op != Op::InitArray;
    const Barrier& other = model_.barrierOf(node);
    const Function& body = model_.bodies[other.body];
    bool callsRuntime = false;
    for (const NodeId id : body.nodeIds()) callsRuntime |= body[id].op == Op::GcCall;
    return callsRuntime || other.kind == barrier_.kind;
  }

  void visit(NodeId id) {
    const Node& node = function_[id];
    if (isBatched(node)) return append(id);
    const bool moves = mayMoveCursor(node);
    if (moves || isCheck(node.op) || isTerminator(node.op) || node.op == Op::LoadRaw)
      commitBefore(id);
    if (moves) log_ = {};
  }

  void commitBefore(NodeId id) {
    if (!std::exchange(isUncommitted_, false)) return;
    builder_.insertBefore(id);
    emitStep(steps_.commit, log_.cursor);
  }

  void append(NodeId id) {
    const NodeId object = function_[id].in[0];
    const NodeId offset = function_[id].in[1];
    noteUse(log_.cursor);
    if (log_.room == 0) {
      commitBefore(id);
      builder_.insertBefore(id);
      if (log_.cursor == NodeId::None) log_.cursor = emitStep(steps_.read);
      log_ = {emitStep(steps_.reserve, log_.cursor), steps_.entries};
    }
    builder_.insertBefore(startOfOtherStores(id));
    builder_.setLine(function_[id].line);
    log_ = {emitStep(steps_.append, {log_.cursor, object, offset}), log_.room - 1};
    isUncommitted_ = true;
    function_.remove(id);
  }

  /// Goes up over stores to other fields of the same object, which can then merge into wide ones.
  NodeId startOfOtherStores(NodeId barrier) const {
    const NodeId object = function_[barrier].in[0];
    const Node& own = function_[function_[barrier].next];
    if (own.op != Op::Store || own.in[0] != object ||
        !function_[function_[barrier].in[1]].isConstant(module_[own.field()].offset))
      return barrier;
    NodeId start = barrier;
    for (uint32_t passed = 0; passed < steps_.entries; ++passed) {
      const Node& previous = function_[function_[start].effect];
      if (previous.op != Op::Store || previous.in[0] != object || previous.field() == own.field())
        break;
      start = function_[start].effect;
    }
    return start;
  }

  const Module& module_;
  const GcModel& model_;
  Function& function_;
  const Barrier& barrier_;
  Batching steps_;
  Builder builder_;
  IdVector<RegionId, Log> atEnd_;
  std::vector<NodeId> phis_;
  llvm::SmallVector<NodeId, 16> usedPhis_;  // Those whose inputs are still missing.
  llvm::DenseSet<NodeId> isUsed_;
  Log log_;
  bool isUncommitted_ = false;
};

}  // namespace

void batchBarriers(const Module& module, Function& function) {
  for (const Barrier& barrier : module.model().barriers) {
    if (!barrier.batching) continue;
    Batcher batcher(module, function, barrier);
    if (batcher.hasWork()) batcher.run(RegionOrder(function));
  }
}

}  // namespace weir
