#include "ir/analysis/loops.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

namespace weir {

Loops::Loops(const Function& function, const Cfg& cfg) : facts_(function.regionCount()) {
  if (!cfg.hasLoops()) return;
  for (const RegionId region : llvm::reverse(cfg.order())) {
    if (cfg.isLoopHeader(region)) collect(function, cfg, region);
  }
  // Number the nest as Cfg numbers its tree. The entry for None stands for the whole function.
  for (const RegionId header : headers_) {
    Facts& facts = facts_[header];
    Facts& outer = facts_[facts.parent];
    facts.treeFirst = outer.treeSize + 1;
    outer.treeSize += ++facts.treeSize;
  }
  for (const RegionId header : llvm::reverse(headers_)) {
    facts_[header].treeFirst += facts_[parent(header)].treeFirst;
  }
}

// Walks back from the latches, stepping over inner loops, so that each region is claimed once.
void Loops::collect(const Function& function, const Cfg& cfg, RegionId header) {
  llvm::SmallVector<RegionId, 16> pending;
  const auto pushPredecessors = [&](RegionId region) {
    for (const Edge edge : function[region].predecessors) {
      if (cfg.dominates(header, edge.region)) pending.push_back(edge.region);
    }
  };
  pushPredecessors(header);
  if (pending.empty()) return;
  headers_.push_back(header);
  facts_[header].loop = facts_[header].outermost = header;
  facts_[header].height = 1;
  while (!pending.empty()) {
    const RegionId region = pending.pop_back_val();
    if (loopOf(region) == RegionId::None) {
      facts_[region].loop = header;
      pushPredecessors(region);
    } else if (const RegionId inner = outermostOf(loopOf(region)); inner != header) {
      facts_[inner].parent = facts_[inner].outermost = header;
      facts_[header].height = std::max(height(header), height(inner) + 1);
      pushPredecessors(inner);
    }
  }
}

RegionId Loops::outermostOf(RegionId header) {
  while (facts_[header].outermost != header) {
    RegionId& step = facts_[header].outermost;
    header = step = facts_[step].outermost;
  }
  return header;
}

}  // namespace weir
