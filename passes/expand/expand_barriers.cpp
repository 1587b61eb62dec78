#include "passes/expand/expand_barriers.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/edit/inliner.h"
#include "ir/edit/sites.h"
#include "ir/graph/gc_model.h"
#include "passes/barriers/element_index.h"

namespace weir {
namespace {

NodeId buildGuard(const GcModel& model, Builder& builder, Guard guard, StateMask mask) {
  if (guard == Guard::State || !model.hasFlags(mask)) return builder.stateTest(mask);
  NodeId any = builder.constant(Type::Bool, 0);
  for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
    const NodeId flag =
        builder.emit({.op = Op::GcFlag, .type = Type::Bool, .immediate = rest & -rest});
    any = builder.binary(Op::Or, any, flag);
  }
  return any;
}

bool isStraightLine(const GcModel& model, const Node& barrier) {
  const Function& body = model.bodies[model.barrierOf(barrier).body];
  return barrier.guard() == Guard::None && body[Function::kEntry].successors.empty();
}

NodeId expandBarrier(const GcModel& model, Builder& builder, NodeId site) {
  Function& function = builder.function();
  unshareOffset(function, site);
  const Node node = function[site];
  const Barrier& barrier = model.barrierOf(node);
  const Function& body = model.bodies[barrier.body];
  const llvm::SmallVector<NodeId, 5> arguments(function.inputs(site));
  if (node.guard() == Guard::None || barrier.mask == 0) {
    return inlineBefore(builder, site, body, arguments);
  }

  const RegionId head = node.control;
  const RegionId exit = function.splitBefore(site);
  const bool hasResult = node.type != Type::Void;
  const NodeId result = hasResult ? function.addPhi(exit, node.type) : NodeId::None;
  // In the active version some barrier is needed, and this one is as likely as any.
  const double probability = isCollecting(function[head].version) ? 0.5 : kActiveProbability;
  const RegionId start = function.addRegionLike(head);
  function[start].frequency *= static_cast<float>(probability);
  function[start].name = function.addName(body.nameOf(body[Function::kEntry].name));

  builder.setLine(node.line);
  builder.appendTo(head);
  builder.branch(buildGuard(model, builder, node.guard(), barrier.mask), probability);
  function.addEdge(head, start);
  function.addEdge(head, exit, llvm::ArrayRef(arguments).take_front(hasResult ? 1 : 0));
  builder.appendTo(start);
  inlineUntil(builder, body, arguments, exit);
  return result;
}

/// Logs two slots that share an aligned word in one step.
bool expandPair(const GcModel& model, Builder& builder, NodeId site) {
  Function& function = builder.function();
  const Node first = function[site];
  const Node second = function[first.next];
  const std::optional<FunctionId> body = model.barrierOf(first).pairBody;
  if (!body || second.op != Op::Barrier || second.immediate != first.immediate ||
      second.in[0] != site || second.in[1] != first.in[1]) {
    return false;
  }
  const Node& low = function[first.in[2]];
  const Node& high = function[second.in[2]];
  const int64_t size = int64_t{1} << model.refs.sizeShift();
  if (low.op != Op::Const || high.op != Op::Const ||
      std::abs(high.immediate - low.immediate) != size)
    return false;
  const int64_t offset = std::min(low.immediate, high.immediate);
  if (offset % (2 * size) != 0) return false;
  const NodeId cursor =
      inlineBefore(builder, site, model.bodies[*body],
                   {first.in[0], first.in[1], builder.constant(Type::I64, offset)});
  function.replace(site, builder.binary(Op::Sub, cursor, size));
  function.replace(first.next, cursor);
  return true;
}

}  // namespace

void expandBarriers(const GcModel& model, Function& function) {
  Builder builder(function);
  const PlainVector<NodeId> sites =
      findSitesBackwards(function, [](const Node& node) { return node.op == Op::Barrier; });
  // Those that split no region go first to last, so that each folds with the result before it.
  for (const NodeId site : llvm::reverse(sites)) {
    if (function[site].op != Op::Barrier || expandPair(model, builder, site)) continue;
    if (isStraightLine(model, function[site]))
      replaceSite(function, site, expandBarrier(model, builder, site));
  }
  for (const NodeId site : sites) {
    if (function[site].op == Op::Barrier)
      replaceSite(function, site, expandBarrier(model, builder, site));
  }
  function.resolveForwarding();
}

}  // namespace weir
