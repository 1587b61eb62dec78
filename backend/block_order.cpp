#include "backend/block_order.h"

#include <algorithm>
#include <queue>

namespace weir::backend {
namespace {

constexpr double kColdProbability = 0.1;

class Orderer {
 public:
  explicit Orderer(const Function& function)
      : function_(function), isPlaced_(function.regionCount()) {}

  std::vector<PlacedRegion> run() {
    order_.reserve(function_.regionCount());
    defer(Function::kEntry);
    for (uint32_t group = 0; !deferred_.empty(); ++group) {
      const RegionId root = deferred_.top().region;
      deferred_.pop();
      if (isPlaced_[root] == 0) placeGroup(root, group);
    }
    return std::move(order_);
  }

 private:
  struct Deferred {
    float frequency;
    uint32_t sequence;
    RegionId region;
    bool operator<(const Deferred& other) const {
      return frequency != other.frequency ? frequency < other.frequency : sequence > other.sequence;
    }
  };

  void defer(RegionId region) {
    deferred_.push({function_[region].frequency, sequence_++, region});
  }

  void placeGroup(RegionId root, uint32_t group) {
    const auto start = static_cast<ptrdiff_t>(order_.size());
    enter(root);
    while (!stack_.empty()) {
      auto& [region, remaining] = stack_.back();
      if (remaining == 0) {
        order_.push_back({stack_.pop_back_val().first, group});
        continue;
      }
      // The likelier successor is visited last, and so comes first.
      const bool swapped =
          function_[region].successors.size() == 2 && function_.edgeProbability(region, 0) < 0.5;
      const uint32_t successor = --remaining ^ (swapped ? 1 : 0);
      const RegionId next = function_[region].successors[successor].region;
      if (isPlaced_[next] != 0) continue;
      if (function_.edgeLikelihood(region, successor) < kColdProbability &&
          !function_[function_[region].last].leavesLoop()) {
        defer(next);
      } else {
        enter(next);
      }
    }
    std::reverse(order_.begin() + start, order_.end());
  }

  void enter(RegionId region) {
    isPlaced_[region] = 1;
    stack_.push_back({region, static_cast<uint32_t>(function_[region].successors.size())});
  }

  const Function& function_;
  IdVector<RegionId, uint8_t> isPlaced_;
  std::vector<PlacedRegion> order_;
  llvm::SmallVector<std::pair<RegionId, uint32_t>, 32> stack_;
  std::priority_queue<Deferred, llvm::SmallVector<Deferred, 16>> deferred_;
  uint32_t sequence_ = 0;
};

}  // namespace

std::vector<PlacedRegion> orderHotFirst(const Function& function) {
  return Orderer(function).run();
}

}  // namespace weir::backend
