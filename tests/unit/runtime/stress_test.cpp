// Each judge test runs one program twice: as written it must pass, and with one barrier or root
// left out it must be caught.
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/runtime/random_program.h"

namespace weir::runtime {
namespace {

using testing::HasSubstr;

Options stressOptions(Collector collector, uint64_t seed) {
  Options options = optionsFor(collector);
  options.stress = true;
  options.seed = seed;
  return options;
}

/// One trip of a loop that polls. roots[0] is a list of three nodes.
using Trip = std::function<void(TestThread& thread, Slots slots, bool faulty)>;

std::string verdictOn(Options options, const Trip& trip, bool faulty) {
  std::string verdict;
  options.onVerificationFailure = [&](std::string_view message) { verdict = message; };
  const auto runtime = makeRuntime(options);
  TestThread thread(*runtime);
  thread.pushNodes(0, 3);
  for (int count = 0; count < 300 && verdict.empty(); ++count) {
    trip(thread, Slots(runtime->encoding()), faulty);
    thread.mutator.poll();
  }
  return verdict;
}

void expectCaught(Collector collector, std::string_view cause, const Trip& trip) {
  for (uint64_t seed = 0; seed < 8; seed += 2) {
    Options options = stressOptions(collector, seed);
    options.refMode = kRefModes[seed / 2];
    SCOPED_TRACE(describe(options));
    EXPECT_EQ(verdictOn(options, trip, false), "");
    EXPECT_THAT(verdictOn(options, trip, true), HasSubstr(std::string(cause)));
  }
}

TEST(Judge, CatchesAMissingSatbBarrier) {
  for (const Collector collector : kConcurrentCollectors) {
    expectCaught(collector, "a SATB barrier is missing",
                 [](TestThread& thread, Slots slots, bool faulty) {
                   const Address fresh = thread.newNode(0);
                   const Address slot = thread.access.forWrite(thread.roots[0]) + kRight;
                   if (!faulty) thread.access.logOverwritten(slots.load(slot));
                   slots.store(slot, fresh);
                   thread.access.markCard(slot);
                 });
  }
}

TEST(Judge, CatchesAMissingCardMark) {
  expectCaught(Collector::G1, "a card mark is missing",
               [](TestThread& thread, Slots slots, bool faulty) {
                 const Address fresh = thread.newNode(0);
                 const Address slot = thread.roots[0] + kRight;
                 thread.access.logOverwritten(slots.load(slot));
                 slots.store(slot, fresh);
                 if (!faulty) thread.access.markCard(slot);
               });
}

TEST(Judge, CatchesAMissingLoadReferenceBarrier) {
  const auto load = [](TestThread& thread, Slots slots, bool faulty) {
    return faulty ? slots.load(thread.roots[0] + kLeft)
                  : thread.access.loadRef(thread.roots[0], kLeft);
  };
  expectCaught(Collector::Shenandoah, "a root holds the stale reference",
               [&](TestThread& thread, Slots slots, bool faulty) {
                 thread.roots[1] = load(thread, slots, faulty);
               });
  expectCaught(Collector::Shenandoah, "was written after it moved",
               [&](TestThread& thread, Slots slots, bool faulty) {
                 thread.access.store<int64_t>(load(thread, slots, faulty), kValue, 1);
               });
  expectCaught(Collector::Shenandoah, "read of the stale reference",
               [&](TestThread& thread, Slots slots, bool faulty) {
                 thread.mutator.check(Use::Read, load(thread, slots, faulty));
               });
}

TEST(Judge, CatchesAMissingWriteBarrier) {
  expectCaught(
      Collector::Brooks, "was written after it moved", [](TestThread& thread, Slots, bool faulty) {
        const Address node = faulty ? thread.roots[0] : thread.access.forWrite(thread.roots[0]);
        *pointerTo<int64_t>(node + kValue) = 1;
      });
  // A read barrier in its place is wrong only before the object is copied.
  expectCaught(
      Collector::Brooks, "a write barrier is missing", [](TestThread& thread, Slots, bool faulty) {
        const Address node = thread.roots[0];
        thread.mutator.check(Use::Write,
                             faulty ? thread.access.forRead(node) : thread.access.forWrite(node));
      });
}

TEST(Judge, CatchesAMissingReadBarrier) {
  expectCaught(Collector::Brooks, "a read barrier is missing",
               [](TestThread& thread, Slots, bool faulty) {
                 thread.mutator.check(
                     Use::Read, faulty ? thread.roots[0] : thread.access.forRead(thread.roots[0]));
               });
}

TEST(Judge, CatchesAReadBarrierReusedAfterAWrite) {
  expectCaught(
      Collector::Brooks, "a read barrier is missing", [](TestThread& thread, Slots, bool faulty) {
        const Address early = thread.access.forRead(thread.roots[0]);
        thread.access.store(thread.roots[0], kValue, thread.valueOf(early) + 1);
        thread.mutator.check(Use::Read, faulty ? early : thread.access.forRead(early), kValue, 8);
      });
}

TEST(Judge, CatchesAStoreOfAnUnresolvedReference) {
  expectCaught(Collector::Brooks, "holds the stale reference",
               [](TestThread& thread, Slots slots, bool faulty) {
                 const Address slot = thread.access.forWrite(thread.roots[0]) + kRight;
                 slots.store(slot,
                             faulty ? thread.roots[0] : thread.access.forRead(thread.roots[0]));
               });
}

TEST(Judge, CatchesAMissingWeakLoadBarrier) {
  expectCaught(Collector::Brooks, "is missing", [](TestThread& thread, Slots slots, bool faulty) {
    if (std::exchange(thread.roots[1], 0) != 0) return;
    const Address holder = thread.access.forRead(thread.roots[0]);
    thread.roots[1] = faulty ? slots.load(holder + kWeak) : thread.access.loadWeak(holder, kWeak);
    if (thread.roots[1] != 0) return;
    const Address fresh = thread.newNode(0);
    thread.access.storeWeak(thread.roots[0], kWeak, fresh);
  });
}

TEST(Judge, CatchesAMissingRoot) {
  for (const Collector collector : kCollectors) {
    expectCaught(collector, "stale reference", [](TestThread& thread, Slots, bool faulty) {
      const Address node = thread.newNode(0);
      if (!faulty) thread.roots[1] = node;
      for (int count = 0; count < 8; ++count) thread.mutator.poll();
      thread.roots[1] = faulty ? node : thread.roots[1];
    });
  }
}

TEST(JudgeDeathTest, AbortsWhenNobodyListens) {
  const auto run = [] {
    const auto runtime = makeRuntime(stressOptions(Collector::None, 0));
    TestThread thread(*runtime);
    thread.roots[0] = thread.newNode(0) + 8;
    thread.mutator.poll();
  };
  EXPECT_DEATH(run(), "heap verification failed \\(seed 0\\): a root holds the stale reference");
}

std::vector<uint64_t> fingerprint(uint64_t seed) {
  const auto runtime = makeRuntime(stressOptions(Collector::Brooks, seed));
  EXPECT_TRUE(runRandomProgram(*runtime, 5, 2000));
  const Statistics all = runtime->statistics();
  return {all.cycles,         all.fullCollections,           all.objectsEvacuatedByCollector,
          all.mutators.polls, all.mutators.objectsEvacuated, all.mutators.satbEntriesKept};
}

TEST(Stress, ASeedFixesTheRun) {
  EXPECT_EQ(fingerprint(3), fingerprint(3));
  EXPECT_NE(fingerprint(3), fingerprint(5));
}

TEST(Stress, VisitsEveryPhaseAndTheSeedChoosesTheSlowPaths) {
  for (const uint64_t seed : {0, 1}) {
    const auto runtime = makeRuntime(stressOptions(Collector::Shenandoah, seed));
    TestThread thread(*runtime);
    std::set<StateMask> states;
    constexpr uint64_t kTrips = 300;
    for (uint64_t count = 0; count < kTrips; ++count) {
      thread.roots[0] = thread.newNode(0);
      thread.mutator.poll();
      states.insert(thread.mutator.thread().state);
    }
    EXPECT_THAT(states,
                testing::UnorderedElementsAre(0, kMarking, kWeakRoots, kHasForwarded | kEvacuation,
                                              kHasForwarded | kUpdateRefs));
    const MutatorCounts counts = runtime->statistics().mutators;
    EXPECT_EQ(counts.polls == kTrips, seed == 0);
    EXPECT_EQ(counts.slowAllocations == kTrips, seed == 0);
    EXPECT_GT(std::min(counts.polls, counts.slowAllocations), kTrips / 4);
  }
}

TEST(Stress, InterferenceEvacuatesBetweenSafepoints) {
  const auto runtime = makeRuntime(stressOptions(Collector::Brooks, 0));
  TestThread thread(*runtime);
  thread.pushNodes(0, 30);
  while ((thread.mutator.thread().state & kEvacuation) == 0) thread.mutator.poll();
  const uint64_t before = runtime->statistics().objectsEvacuatedByCollector;
  for (int count = 0; count < 100; ++count) thread.mutator.interfere();
  EXPECT_GT(runtime->statistics().objectsEvacuatedByCollector, before);
  EXPECT_EQ(thread.sumOfList(0), sumUpTo(30));
}

TEST(Stress, VerifiesALargeHeapLessOften) {
  const auto runtime = makeRuntime(stressOptions(Collector::Shenandoah, 0));
  TestThread thread(*runtime);
  thread.pushNodes(0, 20'000);
  EXPECT_LT(runtime->statistics().heapVerifications, 2000U);
  EXPECT_GT(runtime->statistics().cycles, 20U);
}

}  // namespace
}  // namespace weir::runtime
