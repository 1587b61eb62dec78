#include "ir/edit/inliner.h"

#include "ir/edit/cloner.h"

namespace weir {
namespace {

void bindParameters(Cloner& cloner, const Function& callee, llvm::ArrayRef<NodeId> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) cloner.bind(callee.parameter(i), arguments[i]);
}

/// Whether a region does nothing but return its phi, so that its edges can go straight to the exit.
bool onlyReturns(const Function& function, RegionId id) {
  const Region& region = function[id];
  return function[region.first].op == Op::Return &&
         function.inputs(region.first) == llvm::ArrayRef<NodeId>(region.phis);
}

}  // namespace

void inlineUntil(Builder& builder, const Function& callee, llvm::ArrayRef<NodeId> arguments,
                 RegionId exit) {
  Function& function = builder.function();
  const float frequency = function[builder.region()].frequency;
  const Version version = function[builder.region()].version;
  Cloner cloner(callee, builder);
  bindParameters(cloner, callee, arguments);
  cloner.bind(Function::kEntry, builder.region());

  llvm::SmallVector<RegionId, 8> pending{Function::kEntry};
  while (!pending.empty()) {
    const RegionId region = pending.pop_back_val();
    const RegionId copy = cloner.copyOf(region);
    builder.appendTo(copy);
    cloner.copyNodes(region);
    if (const Node& last = callee[callee[region].last]; last.op == Op::Return) {
      builder.jump(exit, last.inputCount == 0 ? llvm::ArrayRef<NodeId>()
                                              : llvm::ArrayRef<NodeId>(cloner.valueOf(last.in[0])));
      continue;
    }
    cloner.copyTerminator(region);
    for (uint32_t i = 0; i < callee[region].successors.size(); ++i) {
      const RegionId next = callee[region].successors[i].region;
      if (onlyReturns(callee, next)) {
        cloner.bind(next, exit);
      } else if (cloner.copyOf(next) == RegionId::None) {
        function[cloner.addCopy(next, frequency)].version = version;
        pending.push_back(next);
      }
      function.addEdge(copy, cloner.copyOf(next), cloner.argumentsOf(region, i));
    }
  }
}

NodeId inlineBefore(Builder& builder, NodeId site, const Function& callee,
                    llvm::ArrayRef<NodeId> arguments) {
  Function& function = builder.function();
  const bool hasResult = callee.resultType() != Type::Void;
  builder.insertBefore(site);
  if (const Node& last = callee[callee[Function::kEntry].last]; last.op == Op::Return) {
    Cloner cloner(callee, builder);
    bindParameters(cloner, callee, arguments);
    cloner.copyNodes(Function::kEntry);
    return hasResult ? cloner.valueOf(last.in[0]) : NodeId::None;
  }
  builder.appendTo(function[site].control);
  const RegionId exit = function.splitBefore(site);
  const NodeId result = hasResult ? function.addPhi(exit, callee.resultType()) : NodeId::None;
  inlineUntil(builder, callee, arguments, exit);
  builder.insertBefore(site);
  return result;
}

void replaceSite(Function& function, NodeId site, NodeId result) {
  if (result == NodeId::None) {
    function.remove(site);
  } else {
    function.replace(site, result);
  }
}

}  // namespace weir
