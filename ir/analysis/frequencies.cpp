// Frequencies after Wu and Larus: flow spreads forward along the edges, and a loop header
// multiplies it by the trips that its back edges' probability implies, found from the inside out.
#include "ir/analysis/frequencies.h"

#include <algorithm>

#include "ir/analysis/loops.h"

namespace weir {
namespace {

constexpr double kLoopExitProbability = 1.0 / 16;
constexpr double kBailOutProbability = 1e-3;  // Of a throw or a side exit.
constexpr double kMostTrips = 1e4;
// Loops with more levels inside get the default trip count, which keeps deep nests linear.
constexpr uint32_t kTallestMeasuredLoop = 4;
// Products over long chains must stay inside a float.
constexpr double kLeastFrequency = 1e-12;
constexpr double kMostFrequency = 1e18;

class Estimator {
 public:
  Estimator(Function& function, const Cfg& cfg)
      : function_(function),
        cfg_(cfg),
        loops_(function, cfg),
        inflow_(function.regionCount()),
        trips_(function.regionCount(), 1) {}

  void run() {
    for (const RegionId region : cfg_.order()) guessProbability(region);
    if (cfg_.hasLoops()) measureLoops();
    spread(cfg_.order(), RegionId::None);
  }

 private:
  void guessProbability(RegionId region) {
    Node& branch = function_[function_[region].last];
    if (branch.op != Op::Branch) return;
    const RegionId loop = loops_.loopOf(region);
    const auto leaves = [&](size_t successor) {
      return loop != RegionId::None &&
             !loops_.contains(loop, function_[region].successors[successor].region);
    };
    branch.variant &= static_cast<uint8_t>(~Node::kLeavesLoop);
    const auto bailsOut = [&](size_t successor) {
      const Op last = function_[function_[function_[region].successors[successor].region].last].op;
      return leavesFunction(last) && last != Op::Return;
    };
    if (leaves(0) != leaves(1) && !bailsOut(leaves(0) ? 0 : 1)) branch.variant |= Node::kLeavesLoop;
    if (branch.hasStatedProbability()) return;
    const Op condition = function_[branch.in[0]].op;
    double probability = 0.5;
    if (condition == Op::GcFlag || condition == Op::GcTest) {
      probability = kActiveProbability;
    } else if (bailsOut(0) != bailsOut(1)) {
      probability = bailsOut(0) ? kBailOutProbability : 1 - kBailOutProbability;
    } else if (branch.leavesLoop()) {
      probability = leaves(0) ? kLoopExitProbability : 1 - kLoopExitProbability;
    }
    branch.setProbability(probability, false);
  }

  void measureLoops() {
    IdVector<RegionId, llvm::SmallVector<RegionId, 0>> members(function_.regionCount());
    for (const RegionId region : cfg_.order()) {
      for (RegionId loop = loops_.loopOf(region);
           loop != RegionId::None && loops_.height(loop) <= kTallestMeasuredLoop;
           loop = loops_.parent(loop)) {
        members[loop].push_back(region);
      }
    }
    // A cycle with two entries is no natural loop. Its exits count as even odds, so it runs twice.
    for (const RegionId region : cfg_.order()) {
      if (cfg_.isLoopHeader(region) && loops_.loopOf(region) != region) trips_[region] = 2;
    }
    for (const RegionId header : loops_.headers()) {
      const double repeats =
          members[header].empty() ? 1 - kLoopExitProbability : spread(members[header], header);
      trips_[header] = 1 / std::max(1 - repeats, 1 / kMostTrips);
    }
  }

  /// Sends one unit of flow through `regions`, and returns how much comes back to `header`.
  double spread(llvm::ArrayRef<RegionId> regions, RegionId header) {
    for (const RegionId region : regions) inflow_[region] = 0;
    inflow_[regions.front()] = 1;
    double returning = 0;
    for (const RegionId region : regions) {
      const double frequency =
          std::clamp(inflow_[region] * trips_[region], kLeastFrequency, kMostFrequency);
      function_[region].frequency = static_cast<float>(frequency);
      const auto& successors = function_[region].successors;
      for (uint32_t i = 0; i < successors.size(); ++i) {
        const double flow = frequency * function_.edgeProbability(region, i);
        (successors[i].region == header ? returning : inflow_[successors[i].region]) += flow;
      }
    }
    return returning;
  }

  Function& function_;
  const Cfg& cfg_;
  Loops loops_;
  IdVector<RegionId, double> inflow_;
  IdVector<RegionId, double> trips_;
};

}  // namespace

void estimateFrequencies(Function& function, const Cfg& cfg) {
  Estimator(function, cfg).run();
  function.hasFrequencies = true;
}

void ensureFrequencies(Function& function) {
  if (!function.hasFrequencies) estimateFrequencies(function, Cfg(function));
}

}  // namespace weir
