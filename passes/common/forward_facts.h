#pragma once

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/region_order.h"

namespace weir {

/// A few facts that hold on every path to the point being visited, for a walk in reverse
/// postorder. Nothing is known at a loop header, and the oldest facts make way for new ones: both
/// keep the walk to one pass in linear time.
template <typename Fact>
class ForwardFacts {
 public:
  ForwardFacts(const Function& function, const RegionOrder& order)
      : function_(function), order_(order), atEnd_(function.regionCount()) {}

  void enter(RegionId region) {
    facts_.clear();
    const llvm::ArrayRef<Edge> predecessors = function_[region].predecessors;
    if (predecessors.empty() || order_.isLoopHeader(region)) return;
    llvm::append_range(facts_, savedAt(predecessors[0].region));
    for (const Edge edge : predecessors.drop_front()) {
      forget([&](const Fact& fact) { return !llvm::is_contained(savedAt(edge.region), fact); });
    }
  }

  void leave(RegionId region) {
    if (function_[region].successors.empty()) return;
    atEnd_[region] = {static_cast<uint32_t>(saved_.size()), static_cast<uint32_t>(facts_.size())};
    saved_.append(facts_);
  }

  void add(const Fact& fact) {
    if (facts_.size() == kMostFacts) facts_.erase(facts_.begin());
    facts_.push_back(fact);
  }

  /// The newest fact that matches, or null.
  template <typename Predicate>
  const Fact* find(Predicate matches) const {
    const auto found = llvm::find_if(llvm::reverse(facts_), matches);
    return found == facts_.rend() ? nullptr : &*found;
  }

  template <typename Predicate>
  void forget(Predicate matches) {
    llvm::erase_if(facts_, matches);
  }
  bool empty() const { return facts_.empty(); }
  void clear() { facts_.clear(); }

 private:
  static constexpr size_t kMostFacts = 24;

  llvm::ArrayRef<Fact> savedAt(RegionId region) const {
    return {saved_.data() + atEnd_[region].first, atEnd_[region].second};
  }

  const Function& function_;
  const RegionOrder& order_;
  llvm::SmallVector<Fact, kMostFacts> facts_;
  PlainVector<Fact> saved_;
  IdVector<RegionId, std::pair<uint32_t, uint32_t>> atEnd_;
};

}  // namespace weir
