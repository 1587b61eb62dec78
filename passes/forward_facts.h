#pragma once

#include <vector>

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/cfg.h"

namespace weir {

/// A few facts that hold on every path to the point being visited, for a walk in reverse
/// postorder. Nothing is known at a loop header, and the oldest facts make way for new ones: both
/// keep the walk to one pass in linear time.
template <typename Fact>
class ForwardFacts {
 public:
  ForwardFacts(const Function& function, const Cfg& cfg)
      : function_(function), cfg_(cfg), atEnd_(function.regionCount()) {}

  void enter(RegionId region) {
    facts_.clear();
    const llvm::ArrayRef<Edge> predecessors = function_[region].predecessors;
    if (predecessors.empty() || cfg_.isLoopHeader(region)) return;
    llvm::append_range(facts_, savedAt(predecessors[0].region));
    for (const Edge edge : predecessors.drop_front()) {
      forget([&](const Fact& fact) { return !llvm::is_contained(savedAt(edge.region), fact); });
    }
  }

  void leave(RegionId region) {
    if (function_[region].successors.empty()) return;
    atEnd_[region] = {static_cast<uint32_t>(saved_.size()), static_cast<uint32_t>(facts_.size())};
    llvm::append_range(saved_, facts_);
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
  void clear() { facts_.clear(); }

 private:
  static constexpr size_t kMostFacts = 24;

  llvm::ArrayRef<Fact> savedAt(RegionId region) const {
    return llvm::ArrayRef(saved_).slice(atEnd_[region].first, atEnd_[region].second);
  }

  const Function& function_;
  const Cfg& cfg_;
  llvm::SmallVector<Fact, kMostFacts> facts_;
  std::vector<Fact> saved_;
  IdVector<RegionId, std::pair<uint32_t, uint32_t>> atEnd_;
};

}  // namespace weir
