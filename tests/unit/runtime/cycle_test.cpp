// Steps a cycle by hand, to reach moments that a running collector passes in an instant.
#include "runtime/concurrent/cycle.h"

#include <latch>
#include <thread>

#include <gtest/gtest.h>

#include "runtime/control/driver.h"
#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {
namespace {

class CycleTest : public testing::TestWithParam<Collector> {
 protected:
  void work() {
    cycle_.work([](std::vector<Candidate>&) {});
  }
  // The one mutator is this thread, so the world is always as good as stopped.
  void runUntil(Phase phase) {
    while (cycle_.phase() != phase) {
      work();
      cycle_.advance();
      cycle_.reclaim();
    }
  }

  std::unique_ptr<Runtime> runtime_ = makeRuntime(heldOptions(GetParam(), HeldPhase::Idle));
  TestThread thread_{*runtime_};
  HostAccess& access_ = thread_.access;
  std::vector<Address>& roots_ = thread_.roots;
  Context& context_ = static_cast<ThreadState&>(thread_.mutator.thread()).driver->context();
  Cycle cycle_{context_};
};

TEST_P(CycleTest, AWeakLoadSavesItsObjectOnlyWhileMarking) {
  for (size_t root = 0; root < 4; ++root) roots_[root] = thread_.newNode(7);
  access_.storeWeak(roots_[0], kWeak, std::exchange(roots_[2], 0));
  access_.storeWeak(roots_[1], kWeak, std::exchange(roots_[3], 0));
  runUntil(Phase::Marking);
  work();
  roots_[2] = access_.loadWeak(roots_[0], kWeak);
  runUntil(Phase::WeakRoots);
  EXPECT_NE(context_.heap.slots().load(roots_[1] + kWeak), 0U);
  EXPECT_EQ(access_.loadWeak(roots_[1], kWeak), 0U);
  runUntil(Phase::Idle);
  EXPECT_EQ(access_.loadWeak(roots_[0], kWeak), roots_[2]);
  EXPECT_EQ(thread_.valueOf(roots_[2]), 7);
}

TEST_P(CycleTest, ThePauseThatEndsMarkingDoesBoundedWork) {
  thread_.pushNodes(1, 50'000);
  roots_[0] = thread_.newNode(0);
  access_.storeWeak(roots_[0], kWeak, std::exchange(roots_[1], 0));
  runUntil(Phase::Marking);
  work();
  roots_[1] = access_.loadWeak(roots_[0], kWeak);
  cycle_.advance();
  EXPECT_EQ(cycle_.phase(), Phase::Marking);
  runUntil(Phase::Idle);
  EXPECT_EQ(thread_.sumOfList(1), sumUpTo(50'000));
}

TEST_P(CycleTest, AThreadThatAttachesAndDetachesMidCycleLosesNothing) {
  thread_.pushNodes(0, 3);
  runUntil(Phase::Marking);
  {
    TestThread brief(*runtime_);
    EXPECT_EQ(brief.mutator.thread().state, kMarking);
    roots_[1] = brief.access.exchangeRef(roots_[0], kLeft, 0);
  }
  runUntil(Phase::WeakRoots);
  EXPECT_TRUE(context_.heap.marks().isMarked(roots_[1]));
}

// The other thread attaches before, during or after the pause, and looks once that is over.
TEST_P(CycleTest, AThreadThatAttachesDuringAPhaseChangeGetsTheNewState) {
  for (int round = 0; round < 200; ++round) {
    const StateMask state = round % 2 == 0 ? kMarking : 0;
    std::atomic<bool> hasChanged = false;
    std::latch started(1);
    const std::jthread other([&] {
      started.count_down();
      Mutator mutator(*runtime_);
      while (!hasChanged) {
        mutator.poll();
        std::this_thread::yield();
      }
      EXPECT_EQ(mutator.thread().state, state);
    });
    if (round % 4 < 2) started.wait();
    context_.threads.stopTheWorld();
    started.wait();
    std::this_thread::yield();
    context_.threads.setState(state);
    hasChanged = true;
    context_.threads.resumeTheWorld();
  }
}

TEST_P(CycleTest, ACycleWithNothingToMoveSkipsTwoPhases) {
  thread_.makeGarbage(kMiB);
  runUntil(Phase::WeakRoots);
  work();
  ASSERT_TRUE(cycle_.finishEarly());
  cycle_.reclaim();
  EXPECT_EQ(thread_.mutator.thread().state, 0);
  EXPECT_EQ(context_.heap.usedRegionCount(), 0U);
}

TEST_P(CycleTest, ObjectsWithNoRoomForACopyArePinned) {
  constexpr int64_t kCount = 20'000;
  thread_.pushNodes(0, kCount);
  runUntil(Phase::WeakRoots);
  work();
  while (context_.heap.freeRegions() > 1) {
    ASSERT_NE(access_.allocateArray(Type::I8, kRegionSize - 16), 0U);
  }
  cycle_.advance();
  access_.store<int64_t>(access_.loadRef(roots_[0], kLeft), kValue, 0);
  runUntil(Phase::Idle);
  const Statistics statistics = runtime_->statistics();
  EXPECT_GT(statistics.objectsPinned, 0U);
  EXPECT_GT(statistics.objectsEvacuatedByCollector, 0U);
  EXPECT_EQ(thread_.sumOfList(0), sumUpTo(kCount) - (kCount - 1));

  // The next cycle finds room, and moves them after all.
  runUntil(Phase::Marking);
  runUntil(Phase::Idle);
  EXPECT_EQ(runtime_->statistics().objectsPinned, statistics.objectsPinned);
  EXPECT_EQ(runtime_->statistics().objectsEvacuatedByCollector,
            statistics.objectsEvacuatedByCollector + kCount);
  EXPECT_EQ(thread_.sumOfList(0), sumUpTo(kCount) - (kCount - 1));
}

TEST_P(CycleTest, CompareAndSwapSeesThroughCopies) {
  thread_.pushNodes(0, 2);
  roots_[1] = access_.loadRef(roots_[0], kLeft);
  runUntil(Phase::UpdateRefs);
  const Address expected = access_.forRead(roots_[1]);
  ASSERT_NE(context_.heap.slots().load(access_.forRead(roots_[0]) + kLeft), expected);
  EXPECT_FALSE(access_.compareAndSwapRef(roots_[0], kLeft, roots_[0], 0));
  EXPECT_TRUE(access_.compareAndSwapRef(roots_[0], kLeft, expected, 0));
  EXPECT_EQ(access_.loadRef(roots_[0], kLeft), 0U);
}

INSTANTIATE_TEST_SUITE_P(BothModels, CycleTest, testing::ValuesIn(kEvacuatingCollectors));

}  // namespace
}  // namespace weir::runtime
