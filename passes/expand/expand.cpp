#include "passes/expand/expand.h"

#include "ir/analysis/frequencies.h"
#include "passes/expand/expand_barriers.h"
#include "passes/expand/fold_decodes.h"
#include "passes/expand/lower_objects.h"
#include "passes/expand/lower_operations.h"
#include "passes/expand/narrow_phis.h"
#include "passes/simplify/fold_nodes.h"
#include "passes/simplify/split_checks.h"

namespace weir {

void expand(const Module& module, Function& function) {
  splitChecks(module, function);
  ensureFrequencies(function);
  lowerObjects(module, function);
  expandBarriers(module.model(), function);
  lowerOperations(module, function);
  Builder builder(function);
  if (!module.model().refs.isIdentity()) narrowPhis(builder);
  for (const RegionId region : function.regionIds()) dropNegation(function, region);
  foldDecodes(builder);
}

}  // namespace weir
