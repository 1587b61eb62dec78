// What holds for a concurrent cycle and a full collection alike.
#include <gtest/gtest.h>

#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {
namespace {

class CollectionTest : public testing::TestWithParam<Collector> {};

TEST_P(CollectionTest, MovesSurvivorsAndFreesTheRest) {
  const auto runtime = makeRuntime(optionsFor(GetParam(), 16 * kMiB));
  TestThread thread(*runtime);
  for (int count = 0; count < 100; ++count) {
    thread.makeGarbage(40'000);
    thread.pushNodes(0, 10);
  }
  const Address before = thread.roots[0];
  runtime->collectConcurrently();
  EXPECT_NE(thread.roots[0], before);
  EXPECT_EQ(thread.sumOfList(0), 100 * sumUpTo(10));

  const Statistics statistics = runtime->statistics();
  const bool concurrent = GetParam() != Collector::None;
  EXPECT_EQ(statistics.usedBytes, kRegionSize);
  EXPECT_EQ(statistics.cycles, concurrent ? 1U : 0U);
  EXPECT_EQ(statistics.objectsEvacuatedByCollector, concurrent ? 1000U : 0U);
  EXPECT_EQ(statistics.fullCollections, concurrent ? 0U : 1U);
}

TEST_P(CollectionTest, ClearsOnlyDeadWeakReferences) {
  const auto runtime = makeRuntime(optionsFor(GetParam()));
  TestThread thread(*runtime);
  for (size_t root = 0; root < 4; ++root) thread.roots[root] = thread.newNode(7);
  thread.access.storeWeak(thread.roots[0], kWeak, thread.roots[2]);
  thread.access.storeWeak(thread.roots[1], kWeak, thread.roots[3]);
  thread.roots[3] = 0;
  runtime->collectConcurrently();
  EXPECT_EQ(thread.access.loadWeak(thread.roots[0], kWeak), thread.roots[2]);
  EXPECT_EQ(thread.access.loadWeak(thread.roots[1], kWeak), 0U);
  EXPECT_EQ(runtime->statistics().weakReferencesCleared, 1U);
}

TEST_P(CollectionTest, TracesUpdatesAndFreesLargeArrays) {
  const auto runtime = makeRuntime(optionsFor(GetParam(), 16 * kMiB));
  TestThread thread(*runtime);
  constexpr int32_t kLength = 300'001;
  thread.roots[0] = thread.access.allocateArray(Type::Ref, kLength);
  for (int32_t index = 0; index < kLength; index += 100) {
    thread.makeGarbage(400);
    const Address node = thread.newNode(index);
    thread.access.storeRef(thread.roots[0], thread.element(index), node);
  }
  runtime->collectConcurrently();
  thread.makeGarbage(2 * kMiB);
  for (int32_t index = 0; index < kLength; index += 100) {
    ASSERT_EQ(thread.valueOf(thread.access.loadRef(thread.roots[0], thread.element(index))), index);
  }
  thread.roots[0] = 0;
  runtime->collectConcurrently();
  EXPECT_EQ(runtime->statistics().usedBytes, 0U);
}

TEST_P(CollectionTest, AFullHeapFailsLateAndRecovers) {
  std::vector<Options> variants = {optionsFor(GetParam(), 2 * kMiB)};
  for (size_t phase = 0; phase < kHeldPhaseNames.size(); ++phase) {
    variants.push_back(heldOptions(GetParam(), static_cast<HeldPhase>(phase), 2 * kMiB));
  }
  variants.push_back(variants[0]);
  variants.back().stress = true;
  variants.back().seed = 1;
  for (const Options& options : variants) {
    const auto runtime = makeRuntime(options);
    TestThread thread(*runtime);
    const int64_t count = thread.pushNodes(0, INT32_MAX);
    // A held phase cannot allocate in the partly filled region that it started with.
    const size_t usable = (2 * kMiB) - (options.heldPhase ? kRegionSize : 0);
    EXPECT_GT(count * kNodeSize, usable * 99 / 100);
    EXPECT_EQ(thread.sumOfList(0), sumUpTo(count));
    thread.roots[0] = 0;
    EXPECT_EQ(thread.pushNodes(0, 1000), 1000);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryModel, CollectionTest, testing::ValuesIn(kCollectors));

}  // namespace
}  // namespace weir::runtime
