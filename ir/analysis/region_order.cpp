#include "ir/analysis/region_order.h"

#include "ir/branchless.h"

namespace weir {

RegionOrder::RegionOrder(const Function& function) : visits_(function.regionCount()) {
  struct Frame {
    const Edge* successors;
    RegionId region;
    uint32_t remaining;
    uint32_t swapped;
  };
  PlainVector<Frame> callers;
  order_.reserve(function.regionCount());
  uint32_t entered = 0;
  // The successor visited last comes first in the order: the first, unless it is stated unlikely.
  const auto enter = [&](RegionId id, RegionId parent) {
    const Region& region = function[id];
    const Node& last = function[region.last];
    visits_[id].preorder = ++entered;
    visits_[id].parent = parent;
    return Frame{
        region.successors.data(), id, static_cast<uint32_t>(region.successors.size()),
        allOf(last.op == Op::Branch, last.hasStatedProbability(), last.probability() < 0.5)};
  };
  for (Frame top = enter(Function::kEntry, RegionId::None);;) {
    if (top.remaining == 0) {
      order_.push_back(top.region);
      visits_[top.region].rank = 1;
      if (callers.empty()) break;
      top = callers.pop();
      continue;
    }
    const RegionId next = top.successors[--top.remaining ^ top.swapped].region;
    if (Visit& visit = visits_[next]; visit.preorder != 0) {
      visit.isLoopHeader |= visit.rank == 0;
      hasLoops_ |= visit.rank == 0;
    } else {
      callers.push_back(top);
      top = enter(next, top.region);
    }
  }
  std::ranges::reverse(order_);
  uint32_t position = 0;
  for (const RegionId region : order_) visits_[region].rank = ++position;
}

}  // namespace weir
