#pragma once

#include <vector>

#include "ir/graph/function.h"

namespace weir {

/// The pinned nodes that `wanted` accepts, each region's last first: the order in which splitting
/// a region at every one of them takes linear time.
template <typename Predicate>
std::vector<NodeId> findSitesBackwards(const Function& function, Predicate wanted) {
  std::vector<NodeId> sites;
  for (const RegionId region : function.regionIds()) {
    for (NodeId id = function[region].last; id != NodeId::None; id = function[id].effect) {
      if (wanted(function[id])) sites.push_back(id);
    }
  }
  return sites;
}

}  // namespace weir
