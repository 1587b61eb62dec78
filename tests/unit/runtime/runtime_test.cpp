#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr uint64_t k4GiB = uint64_t{1} << 32;

std::string errorFrom(Options options) {
  return std::string(Runtime::create(std::move(options)).status().message());
}

uint64_t call(std::string_view entry, Mutator& mutator, uint64_t argument = 0) {
  return Runtime::bindings().find(entry)->second(&mutator.thread(), argument, 0, 0);
}

TEST(Runtime, RejectsBadOptions) {
  EXPECT_THAT(errorFrom(optionsFor(Collector::None, 4096)),
              HasSubstr("heap size must be from 1 MiB"));
  EXPECT_THAT(errorFrom(optionsFor(Collector::None, ~size_t{0})), HasSubstr("heap size must be"));

  Options tooBig = optionsFor(Collector::None, 40 * 1024 * kMiB);
  for (const RefMode mode : {RefMode::Unscaled, RefMode::Shifted, RefMode::Based}) {
    tooBig.refMode = mode;
    EXPECT_THAT(errorFrom(tooBig), HasSubstr("no room for a heap of 40960 MiB"));
  }
  Options both = heldOptions(Collector::Brooks, HeldPhase::Marking);
  both.stress = true;
  EXPECT_THAT(errorFrom(both), HasSubstr("cannot hold"));

  Options crowded;
  crowded.workers = 100'000;
  EXPECT_THAT(errorFrom(crowded), HasSubstr("GC workers"));
}

TEST(Runtime, RejectsBadStructs) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  const auto error = [&](uint32_t tag, const StructType& type) {
    return std::string(runtime->registerStruct(tag, type).message());
  };
  EXPECT_THAT(error(3, {16, {}, {}}), HasSubstr("the tag must be"));
  EXPECT_THAT(error(1U << 23, {16, {}, {}}), HasSubstr("the tag must be"));
  EXPECT_THAT(error(40, {8, {}, {}}), HasSubstr("size 8"));
  EXPECT_THAT(error(40, {20, {}, {}}), HasSubstr("size 20"));
  EXPECT_THAT(error(40, {16, {4}, {}}), HasSubstr("offset 4"));
  EXPECT_THAT(error(40, {16, {}, {16}}), HasSubstr("offset 16"));
  EXPECT_THAT(error(40, {16, {8}, {8}}), HasSubstr("twice"));
  EXPECT_THAT(error(kNode, {kNodeSize, {kLeft}, {kRight, kWeak}}), HasSubstr("another layout"));
  EXPECT_EQ(error(kNode, {kNodeSize, {kLeft, kRight}, {kWeak}}), "");
}

TEST(Runtime, PicksTheCheapestModeThatFits) {
  const auto modeFor = [](size_t gibibytes) {
    return makeRuntime(optionsFor(Collector::None, gibibytes << 30))->encoding().mode;
  };
  EXPECT_EQ(modeFor(1), RefMode::Unscaled);
  EXPECT_EQ(modeFor(5), test::kCanMapShiftedHeap ? RefMode::Shifted : RefMode::Wide);
  EXPECT_EQ(modeFor(33), RefMode::Wide);
}

TEST(Runtime, SeveralCoexistWhereTheirModeSays) {
  for (const RefMode mode : kRefModes) {
    Options options = optionsFor(Collector::Shenandoah, 64 * kMiB);
    options.refMode = mode;
    std::vector<std::unique_ptr<Runtime>> runtimes;
    std::vector<std::unique_ptr<TestThread>> threads;
    for (int count = 1; count <= 7; ++count) {
      runtimes.push_back(makeRuntime(options));
      threads.push_back(std::make_unique<TestThread>(*runtimes.back()));
      threads.back()->pushNodes(0, count);
    }
    for (int index = 0; index < 7; ++index) {
      runtimes[index]->collectConcurrently();
      EXPECT_EQ(threads[index]->sumOfList(0), sumUpTo(index + 1));
      const Address object = threads[index]->roots[0];
      const RefEncoding encoding = runtimes[index]->encoding();
      EXPECT_EQ(encoding.mode, mode);
      EXPECT_EQ(object >= k4GiB, mode != RefMode::Unscaled);
      EXPECT_EQ(encoding.encode(object) >= k4GiB, mode == RefMode::Wide);
      EXPECT_EQ((encoding.base >> 31) & 1, mode == RefMode::Based ? 1U : 0U);
    }
  }
}

TEST(Runtime, SideTablesStayUnderAFiftiethOfTheHeap) {
  const Statistics statistics = makeRuntime(optionsFor(Collector::None, 64 * kMiB))->statistics();
  EXPECT_GT(statistics.sideTableBytes, statistics.heapBytes / 64);
  EXPECT_LT(statistics.sideTableBytes, statistics.heapBytes / 50);
}

TEST(Runtime, LogsPausesAndCollections) {
  std::vector<std::string> lines;
  Options options = optionsFor(Collector::Shenandoah);
  options.log = [&](std::string_view line) { lines.emplace_back(line); };
  const auto runtime = makeRuntime(options);
  runtime->collectConcurrently();
  runtime->collectFully();
  for (const char* text :
       {"pause start-marking", "concurrent cycle", "pause full", "utilisation"}) {
    EXPECT_THAT(lines, Contains(HasSubstr(text)));
  }
}

TEST(Bindings, AllocateHandsOutMemoryAndRefillsTheBuffer) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  Mutator mutator(*runtime);
  preset::Thread& thread = mutator.thread();
  Address previous = 0;
  for (int count = 0; count < 1000; ++count) {
    Address object = thread.allocationTop;
    if (object + kNodeSize <= thread.allocationLimit) {
      thread.allocationTop += kNodeSize;
    } else {
      object = call(preset::kAllocate, mutator, kNodeSize);
    }
    ASSERT_GE(object, previous + kNodeSize);
    previous = object;
  }
  EXPECT_GT(runtime->statistics().mutators.slowAllocations, 5U);
  EXPECT_LT(runtime->statistics().mutators.slowAllocations, 50U);
  EXPECT_EQ(call(preset::kAllocate, mutator, uint64_t{1} << 34), 0U);
}

TEST(Bindings, FlushTakesAnOverrunWithNulls) {
  for (const RefMode mode : kRefModes) {
    Options options = heldOptions(Collector::Brooks, HeldPhase::Idle);
    options.refMode = mode;
    const auto runtime = makeRuntime(options);
    TestThread host(*runtime);
    host.roots[0] = host.newNode(1);
    ASSERT_TRUE(runtime->holdPhase(HeldPhase::Marking).ok());

    preset::Thread& thread = host.mutator.thread();
    const Slots slots(runtime->encoding());
    uint64_t written = 0;
    for (int flush = 0; flush < 12; ++flush) {
      const Address end = thread.satbLimit + ((preset::kSatbSlack - 1) * slots.size());
      for (; thread.satbCursor < end; thread.satbCursor += slots.size(), ++written) {
        slots.store(thread.satbCursor, thread.satbCursor + slots.size() == end ? host.roots[0] : 0);
      }
      call(preset::kFlushSatb, host.mutator);
      ASSERT_LT(thread.satbCursor, thread.satbLimit);
    }
    const MutatorCounts counts = runtime->statistics().mutators;
    EXPECT_EQ(counts.satbEntries, written);
    EXPECT_EQ(counts.satbEntriesKept, 1U);
  }
}

TEST(Mutator, StackLimitFollowsTheThread) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  const auto checkLimit = [&] {
    Mutator mutator(*runtime);
    const Address frame = addressOf(__builtin_frame_address(0));
    const Address limit = mutator.thread().anchor.stackLimit;
    ASSERT_LT(limit, frame);
    ASSERT_LT(frame - limit, uint64_t{1} << 30);
    // This would fault if the reserve were not really stack.
    [[maybe_unused]] const char byte = *pointerTo<volatile char>(limit - kStackReserve);
  };
  std::thread(checkLimit).join();
  std::thread(checkLimit).join();
}

TEST(Roots, ScopesNestAndHandlesMove) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  TestThread thread(*runtime);
  thread.makeGarbage(4096);
  Handle first(*runtime, thread.newNode(1));
  const Handle moved = std::move(first);
  thread.roots[0] = thread.newNode(2);
  {
    Address inner = thread.newNode(3);
    const Address before = inner;
    const RootScope scope(thread.mutator, [&](const RootVisitor& visit) { inner = visit(inner); });
    runtime->collectFully();
    EXPECT_NE(inner, before);
    EXPECT_EQ(thread.valueOf(inner), 3);
  }
  runtime->collectFully();
  EXPECT_EQ(runtime->statistics().lastFullCollection.liveBytes, 2 * kNodeSize);
  EXPECT_EQ(thread.valueOf(moved.get()), 1);
  EXPECT_EQ(thread.valueOf(thread.roots[0]), 2);
}

TEST(HostAccess, RefusesWhatItCannotAllocate) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  TestThread thread(*runtime);
  EXPECT_EQ(thread.access.allocate(kNode + 1), 0U);
  EXPECT_EQ(thread.access.allocate(~0U), 0U);
  EXPECT_EQ(thread.access.allocateArray(Type::I32, -1), 0U);
  EXPECT_EQ(thread.access.allocateArray(Type::Weak, 1), 0U);
  EXPECT_EQ(thread.access.allocateArray(Type::I64, INT32_MAX), 0U);
  EXPECT_NE(thread.access.allocateArray(Type::I32, 0), 0U);
}

}  // namespace
}  // namespace weir::runtime
