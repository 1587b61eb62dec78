#include <gtest/gtest.h>

#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {
namespace {

constexpr std::array<std::pair<HeldPhase, StateMask>, 4> kStates = {{
    {HeldPhase::Idle, 0},
    {HeldPhase::Marking, kMarking},
    {HeldPhase::Evacuation, kHasForwarded | kEvacuation},
    {HeldPhase::UpdateRefs, kHasForwarded | kUpdateRefs},
}};

bool inCollectionSet(const preset::Thread& thread, Address object) {
  return *pointerTo<uint8_t>(thread.collectionSet + (object >> preset::kRegionShift)) != 0;
}

void reverseList(TestThread& thread) {
  Address reversed = 0;
  for (Address node = thread.roots[0]; node != 0;) {
    const Address rest = thread.access.loadRef(node, kLeft);
    thread.access.storeRef(node, kLeft, reversed);
    reversed = std::exchange(node, rest);
  }
  thread.roots[0] = reversed;
}

class HeldPhaseTest : public testing::TestWithParam<Collector> {};

TEST_P(HeldPhaseTest, StateHoldsFromTheStartAndThroughAFullHeap) {
  for (const auto& [phase, state] : kStates) {
    const auto runtime = makeRuntime(heldOptions(GetParam(), phase, 2 * kMiB));
    TestThread thread(*runtime);
    const preset::Thread& visible = thread.mutator.thread();
    EXPECT_EQ(visible.state, state);
    thread.pushNodes(0, 1000);
    ASSERT_TRUE(thread.makeGarbage(6 * kMiB));
    EXPECT_GT(runtime->statistics().fullCollections, 1U);
    EXPECT_EQ(visible.state, state);
    for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
      EXPECT_EQ(visible.flags[bit], (state >> bit) & 1);
    }
    EXPECT_EQ(thread.sumOfList(0), sumUpTo(1000));
  }
}

TEST_P(HeldPhaseTest, MarkingDrainsBuffersInATinyProgram) {
  const auto runtime = makeRuntime(heldOptions(GetParam(), HeldPhase::Marking));
  TestThread thread(*runtime);
  thread.pushNodes(0, 20);
  reverseList(thread);
  const MutatorCounts first = runtime->statistics().mutators;
  EXPECT_GT(first.satbFlushes, 0U);
  EXPECT_GT(first.satbEntriesKept, 0U);

  // What was drained is marked now, so the filter drops it.
  for (int round = 0; round < 100; ++round) reverseList(thread);
  const MutatorCounts later = runtime->statistics().mutators;
  EXPECT_GT(later.satbEntries, 500U);
  EXPECT_LT(later.satbEntriesKept, 40U);
}

TEST_P(HeldPhaseTest, EvacuationLeavesCopiesToATinyProgram) {
  const auto runtime = makeRuntime(heldOptions(GetParam(), HeldPhase::Evacuation));
  TestThread thread(*runtime);
  thread.pushNodes(0, 20);
  reverseList(thread);
  EXPECT_EQ(thread.sumOfList(0), sumUpTo(20));
  EXPECT_GT(runtime->statistics().mutators.objectsEvacuated, 0U);
  EXPECT_GT(runtime->statistics().objectsEvacuatedByCollector, 0U);
}

TEST_P(HeldPhaseTest, EnteringAfterSetupLeavesSlotsUnhealed) {
  for (const HeldPhase phase : {HeldPhase::Evacuation, HeldPhase::UpdateRefs}) {
    const auto runtime = makeRuntime(heldOptions(GetParam(), HeldPhase::Idle));
    TestThread thread(*runtime);
    constexpr int kCount = 26'000;  // Four regions.
    thread.pushNodes(0, kCount);
    ASSERT_TRUE(runtime->holdPhase(phase).ok());

    const Slots slots(runtime->encoding());
    int forwarded = 0;
    int uncopied = 0;
    for (Address node = thread.roots[0]; node != 0; node = slots.load(resolve(node) + kLeft)) {
      if (!inCollectionSet(thread.mutator.thread(), node)) continue;
      ++(isForwarded(loadHeader(node)) ? forwarded : uncopied);
    }
    EXPECT_GT(forwarded, kCount / 5);
    EXPECT_LT(forwarded + uncopied, kCount * 2 / 3);
    EXPECT_EQ(uncopied > 0, phase == HeldPhase::Evacuation);
    EXPECT_EQ(thread.sumOfList(0), sumUpTo(kCount));
  }
}

TEST_P(HeldPhaseTest, MarkingWithoutBarriersLosesNothing) {
  const auto runtime = makeRuntime(heldOptions(GetParam(), HeldPhase::Idle));
  TestThread thread(*runtime);
  thread.pushNodes(0, 20'000);
  ASSERT_TRUE(runtime->holdPhase(HeldPhase::Marking).ok());
  thread.roots[1] = thread.access.loadRef(thread.roots[0], kLeft);
  Slots(runtime->encoding()).store(thread.roots[0] + kLeft, 0);
  ASSERT_TRUE(thread.makeGarbage(20 * kMiB));
  EXPECT_EQ(thread.sumOfList(1), sumUpTo(19'999));
}

TEST(HeldG1, MarksOrIsIdle) {
  const auto runtime = makeRuntime(heldOptions(Collector::G1, HeldPhase::Idle));
  TestThread thread(*runtime);
  thread.pushNodes(0, 30'000);
  for (const HeldPhase phase : {HeldPhase::Evacuation, HeldPhase::Marking, HeldPhase::UpdateRefs}) {
    ASSERT_TRUE(runtime->holdPhase(phase).ok());
    EXPECT_EQ(thread.mutator.thread().state, phase == HeldPhase::Marking ? kMarking : 0);
    EXPECT_EQ(thread.sumOfList(0), sumUpTo(30'000));
  }
}

INSTANTIATE_TEST_SUITE_P(BothModels, HeldPhaseTest, testing::ValuesIn(kEvacuatingCollectors));

TEST(HeldPhase, CollectorWithoutBarriersStaysIdle) {
  const auto runtime = makeRuntime(heldOptions(Collector::None, HeldPhase::Evacuation));
  TestThread thread(*runtime);
  EXPECT_TRUE(runtime->holdPhase(HeldPhase::Marking).ok());
  EXPECT_EQ(thread.mutator.thread().state, 0);
}

TEST(HeldPhase, NeedsTheOption) {
  const auto runtime = makeRuntime(optionsFor(Collector::Shenandoah));
  EXPECT_EQ(runtime->holdPhase(HeldPhase::Marking).code(), absl::StatusCode::kFailedPrecondition);
}

}  // namespace
}  // namespace weir::runtime
