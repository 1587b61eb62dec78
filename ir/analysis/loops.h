#pragma once

#include "ir/analysis/cfg.h"

namespace weir {

/// The nest of natural loops. A loop is known by its header, which dominates it; a cycle that can
/// be entered at two places is no loop here.
class Loops {
 public:
  Loops(const Function& function, const Cfg& cfg);

  /// Inner loops come before the loops around them.
  llvm::ArrayRef<RegionId> headers() const { return headers_; }
  /// The innermost loop that holds `region`, or None. A header is in its own loop, and a
  /// region added since the analysis is in none.
  RegionId loopOf(RegionId region) const {
    return facts_.covers(region) ? facts_[region].loop : RegionId::None;
  }
  RegionId parent(RegionId header) const { return facts_[header].parent; }
  /// 1 for a loop with none inside it.
  uint32_t height(RegionId header) const { return facts_[header].height; }
  bool contains(RegionId header, RegionId region) const {
    const RegionId inner = loopOf(region);
    return inner != RegionId::None &&
           facts_[inner].treeFirst - facts_[header].treeFirst < facts_[header].treeSize;
  }

 private:
  struct Facts {
    RegionId loop = RegionId::None;
    RegionId parent = RegionId::None;
    RegionId outermost = RegionId::None;  // A shortcut towards the outermost loop found so far.
    uint32_t height = 0;
    uint32_t treeFirst = 0;
    uint32_t treeSize = 0;
  };

  void collect(const Function& function, const Cfg& cfg, RegionId header);
  RegionId outermostOf(RegionId header);

  IdVector<RegionId, Facts> facts_;
  PlainVector<RegionId, 64> headers_;
};

}  // namespace weir
