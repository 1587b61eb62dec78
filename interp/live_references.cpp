// In SSA form a value is live on exactly the paths that lead back from a use to its definition, so
// walking those paths finds what is live out of each region with no fixed point. A backward scan of
// each region then gives the set at every node. None of this is shared with the back ends, whose
// stack maps the interpreter must be able to contradict.
#include "interp/live_references.h"

#include <set>

#include <llvm/ADT/STLExtras.h>

namespace weir::interp {
namespace {

using ValueSet = std::set<NodeId>;

bool isTraced(const Node& node) { return isReference(node.type) && !isUbiquitous(node.op); }

IdVector<RegionId, ValueSet> findLiveOut(const Function& function, const Cfg& cfg,
                                         const Schedule& schedule) {
  IdVector<RegionId, ValueSet> liveOut(function.regionCount());
  std::vector<RegionId> pending;
  const auto noteUse = [&](NodeId value, RegionId user) {
    for (pending.push_back(user); !pending.empty();) {
      const RegionId region = pending.back();
      pending.pop_back();
      if (region == schedule.regionOf(value)) continue;
      for (const Edge edge : function[region].predecessors) {
        if (liveOut[edge.region].insert(value).second) pending.push_back(edge.region);
      }
    }
  };
  for (const RegionId region : cfg.order()) {
    for (const NodeId id : schedule.nodesIn(region)) {
      for (const NodeId input : function.inputs(id)) {
        if (isTraced(function[input])) noteUse(input, region);
      }
    }
    for (uint32_t i = 0; i < function[region].successors.size(); ++i) {
      for (const NodeId argument : function.edgeArguments(region, i)) {
        if (isTraced(function[argument]) && liveOut[region].insert(argument).second) {
          noteUse(argument, region);
        }
      }
    }
  }
  return liveOut;
}

}  // namespace

LiveReferences::LiveReferences(const GcModel& model, const Function& function, const Cfg& cfg,
                               const Schedule& schedule)
    : atStart_(function.regionCount()) {
  IdVector<RegionId, ValueSet> liveOut = findLiveOut(function, cfg, schedule);
  for (const RegionId region : cfg.order()) {
    ValueSet live = std::move(liveOut[region]);
    for (const NodeId id : llvm::reverse(schedule.nodesIn(region))) {
      const auto addInputs = [&] {
        for (const NodeId input : function.inputs(id)) {
          if (isTraced(function[input])) live.insert(input);
        }
      };
      live.erase(id);
      if (isFillOrCopy(function[id].op)) addInputs();  // It polls between its stores.
      if (isCall(function[id].op) || model.maySafepoint(function[id])) {
        across_[indexOf(id)].assign(live.begin(), live.end());
      }
      addInputs();
    }
    atStart_[region].assign(live.begin(), live.end());
  }
}

}  // namespace weir::interp
