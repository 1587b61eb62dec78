#include "runtime/full/compaction_schedule.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

namespace weir::runtime {
namespace {

using Kind = CompactionTask::Kind;

/// `count` destinations that each read the regions `slide` and `slide` + 1 above them.
RegionDependencies chain(uint32_t count, uint32_t slide, uint32_t empty) {
  RegionDependencies dependencies;
  for (uint32_t region = 0; region < count; ++region) {
    dependencies.destinations.push_back({region, {region + slide, region + slide + 1}});
  }
  dependencies.regionCount = count + slide + 1 + empty;
  dependencies.empty.resize(empty);
  std::iota(dependencies.empty.begin(), dependencies.empty.end(), count + slide + 1);
  return dependencies;
}

/// Plays a schedule against a model of what each region holds.
class Replay {
 public:
  Replay(RegionDependencies dependencies, bool shadows, unsigned workers)
      : dependencies_(std::move(dependencies)),
        schedule_(dependencies_, shadows),
        holds_(dependencies_.regionCount, kOriginal),
        tasks_(workers),
        running_(workers) {}

  /// Each round starts what it can, and finishes the tasks that `finishes` accepts.
  void run(const std::function<bool()>& finishes) {
    for (; !schedule_.done(); ++rounds) {
      for (size_t worker = 0; worker < tasks_.size(); ++worker) {
        if (!running_[worker] && schedule_.hasTask()) start(worker);
      }
      ASSERT_NE(std::ranges::count(running_, true), 0) << "the schedule is stuck";
      for (size_t worker = 0; worker < tasks_.size(); ++worker) {
        if (running_[worker] && finishes()) finish(worker);
      }
    }
    for (uint32_t index = 0; index < dependencies_.destinations.size(); ++index) {
      EXPECT_EQ(holds_[dependencies_.destinations[index].region], index);
    }
    EXPECT_EQ(copiesBack_, shadowFills);
  }

  unsigned rounds = 0;
  unsigned shadowFills = 0;

 private:
  static constexpr uint32_t kOriginal = ~0U;

  // A task overwrites its target as it starts, but needs its input until it ends.
  void start(size_t worker) {
    const CompactionTask task = tasks_[worker] = schedule_.next();
    running_[worker] = true;
    const uint32_t region = dependencies_.destinations[task.destination].region;
    holds_[task.kind == Kind::FillShadow ? task.shadow : region] = task.destination;
    shadowFills += task.kind == Kind::FillShadow ? 1 : 0;
  }

  void finish(size_t worker) {
    const CompactionTask task = tasks_[worker];
    const auto& destination = dependencies_.destinations[task.destination];
    if (task.kind == Kind::CopyBack) {
      EXPECT_EQ(holds_[task.shadow], task.destination);
      ++copiesBack_;
    } else {
      for (const uint32_t source : destination.sources) {
        const bool inPlace = task.kind == Kind::Fill && source == destination.region;
        EXPECT_EQ(holds_[source], inPlace ? task.destination : kOriginal);
      }
    }
    schedule_.finish(task);
    running_[worker] = false;
  }

  RegionDependencies dependencies_;
  CompactionSchedule schedule_;
  std::vector<uint32_t> holds_;  // By region: the destination whose objects it holds.
  std::vector<CompactionTask> tasks_;
  std::vector<bool> running_;
  unsigned copiesBack_ = 0;
};

bool always() { return true; }

TEST(CompactionSchedule, NoOrderOfEventsLosesARegion) {
  for (uint32_t seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    Replay replay(chain(1 + (seed % 41), seed % 3, seed % 5), seed % 7 != 0, 1 + (seed % 8));
    replay.run([&] { return random() % 3 == 0; });
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
}

TEST(CompactionSchedule, AChainRunsOnOneWorkerWithoutShadows) {
  for (const auto& [empty, shadows] : {std::pair(50U, false), std::pair(0U, true)}) {
    Replay replay(chain(200, 0, empty), shadows, 4);
    replay.run(always);
    EXPECT_EQ(replay.rounds, 200U);
    EXPECT_EQ(replay.shadowFills, 0U);
  }
}

TEST(CompactionSchedule, AFewShadowsKeepEveryWorkerBusy) {
  for (const uint32_t slide : {0U, 1U, 2U}) {
    Replay replay(chain(1000, slide, 50), true, 4);
    replay.run(always);
    EXPECT_LT(replay.rounds, 275U) << "slide " << slide;
    EXPECT_LT(replay.shadowFills, 50U) << "slide " << slide;
  }
}

}  // namespace
}  // namespace weir::runtime
