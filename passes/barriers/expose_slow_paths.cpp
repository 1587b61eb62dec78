#include "passes/barriers/expose_slow_paths.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/edit/inliner.h"
#include "ir/edit/sites.h"
#include "passes/barriers/object_size.h"
#include "passes/simplify/split_checks.h"

namespace weir {
namespace {

// %o = new S   =>   %memory = allocate(size); %o = init S %memory
void exposeAllocation(const Module& module, Builder& builder, NodeId site) {
  Function& function = builder.function();
  const GcModel& model = module.model();
  const bool isArray = function[site].op == Op::NewArray;
  const NodeId length = function[site].in[0];
  const NodeId size = buildObjectSize(module, builder, function[site], length);
  const NodeId memory = inlineBefore(builder, site, model.bodies[*model.allocate], size);
  function[site].op = isArray ? Op::InitArray : Op::Init;
  function[site].variant = 0;
  llvm::SmallVector<NodeId, 3> inputs{memory};
  llvm::append_range(inputs, function.inputs(site));
  function.setInputs(site, inputs);
}

// A poll on a back edge goes straight on to the header, taken or not. A merge in between would
// need a phi for every live value in every version.
void exposePoll(const GcModel& model, Builder& builder, NodeId site) {
  Function& function = builder.function();
  const RegionId start = function[site].control;
  if (model.poll) inlineBefore(builder, site, model.bodies[*model.poll], {});
  const RegionId merge = function[site].control;
  function.remove(site);
  if (merge == start || function[function[merge].first].op != Op::Jump) return;
  const RegionId target = function[merge].successors[0].region;
  const auto arguments = function.edgeArguments(merge, 0);
  while (!function[merge].predecessors.empty()) {
    const Edge edge = function[merge].predecessors.back();
    function.redirectEdge(edge.region, edge.index, target, arguments);
  }
  function.removeRegion(merge);
}

}  // namespace

void exposeSlowPaths(const Module& module, Function& function) {
  splitChecks(module, function);
  ensureFrequencies(function);
  const GcModel& model = module.model();
  Builder builder(function);
  const auto hasSlowPath = [](const Node& node) {
    return node.op == Op::Safepoint || node.op == Op::New || node.op == Op::NewArray;
  };
  for (const NodeId site : findSitesBackwards(function, hasSlowPath)) {
    if (function[site].op == Op::Safepoint) {
      exposePoll(model, builder, site);
    } else {
      exposeAllocation(module, builder, site);
    }
  }
}

}  // namespace weir
