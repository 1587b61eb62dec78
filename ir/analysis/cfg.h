#pragma once

#include <cstdint>

#include "ir/analysis/region_order.h"

namespace weir {

/// The order of the regions, with their dominators. Control flow may be irreducible.
class Cfg : public RegionOrder {
 public:
  explicit Cfg(const Function& function);

  /// None for the entry.
  RegionId dominator(RegionId region) const { return facts_[region].dominator; }
  bool dominates(RegionId above, RegionId below) const {
    return facts_[below].treeFirst - facts_[above].treeFirst < facts_[above].treeSize;
  }
  RegionId commonDominator(RegionId a, RegionId b) const {
    return a == b ? a : commonDominatorOfTwo(a, b);
  }
  /// The highest dominator of `region` that `accepts`, or else `region`, in logarithmic time. Above
  /// one that it rejects, it must reject all.
  template <typename Accepts>
  RegionId climb(RegionId region, Accepts accepts) const {
    while (region != Function::kEntry && accepts(dominator(region))) {
      const RegionId far = facts_[region].shortcut;
      region = accepts(far) ? far : dominator(region);
    }
    return region;
  }

 private:
  struct Facts {
    RegionId dominator = RegionId::None;
    RegionId shortcut = RegionId::None;  // A higher dominator.
    uint32_t depth = 0;
    uint32_t treeFirst = 0;
    uint32_t treeSize = 0;
  };

  void findDominators(const Function& function);
  void setDominator(RegionId region, RegionId dominator);
  void numberDominatorTree();
  RegionId commonDominatorOfTwo(RegionId a, RegionId b) const;

  IdVector<RegionId, Facts> facts_;
};

}  // namespace weir
