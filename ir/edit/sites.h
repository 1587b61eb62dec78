#pragma once

#include "ir/graph/function.h"

namespace weir {

/// The nodes that `wanted` accepts, in the order of their ids.
template <typename Predicate>
PlainVector<NodeId> findNodes(const Function& function, Predicate wanted) {
  PlainVector<NodeId> found;
  for (const NodeId id : function.nodeIds()) found.pushIf(wanted(function[id]), id);
  return found;
}

/// The pinned nodes that `wanted` accepts, each region's last first: the order in which splitting
/// a region at every one of them takes linear time.
template <typename Predicate>
PlainVector<NodeId> findSitesBackwards(const Function& function, Predicate wanted) {
  PlainVector<NodeId> sites;
  for (const RegionId region : function.regionIds()) {
    for (NodeId id = function[region].last; id != NodeId::None; id = function[id].effect) {
      sites.pushIf(wanted(function[id]), id);
    }
  }
  return sites;
}

}  // namespace weir
