#include <atomic>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <random>
#include <thread>

#include <gtest/gtest.h>

#include "tests/unit/runtime/random_program.h"

namespace weir::runtime {
namespace {

constexpr unsigned kThreads = 4;

/// A shared array of lists, which threads take out by exchange, rebuild and put back elsewhere.
/// The sum of all values never changes, and each list counts its visits in place.
class SharedGraph {
 public:
  static constexpr int32_t kLists = 64;
  static constexpr int64_t kListLength = 20;

  explicit SharedGraph(Runtime& runtime) : runtime_(runtime), table_(runtime) {
    TestThread thread(runtime);
    table_.set(thread.access.allocateArray(Type::Ref, 2 * kLists));
    for (int32_t list = 0; list < kLists; ++list) {
      thread.pushNodes(0, kListLength);
      thread.access.storeRef(table_.get(), thread.element(list), std::exchange(thread.roots[0], 0));
    }
  }

  /// Attaches, churns for `steps`, and detaches.
  void churn(std::mt19937& random, int steps,
             const std::function<void(Mutator&)>& onAttached = nullptr) {
    TestThread thread(runtime_);
    if (onAttached) onAttached(thread.mutator);
    HostAccess& access = thread.access;
    const auto anySlot = [&] { return thread.element(random() % (size_t{2} * kLists)); };
    for (int step = 0; step < steps; ++step) {
      thread.mutator.poll();
      // Reading a list that another thread may own races with that thread's evacuations.
      if (const Address peeked = access.loadRef(table_.get(), anySlot()); peeked != 0) {
        const Address weak = access.loadWeak(peeked, kWeak);
        if (weak != 0 && thread.valueOf(weak) < 1) ADD_FAILURE() << "a weak load gave garbage";
      }
      thread.roots[0] = access.exchangeRef(table_.get(), anySlot(), 0);
      if (thread.roots[0] == 0) continue;
      rotate(thread);
      while (!access.compareAndSwapRef(table_.get(), anySlot(), 0, thread.roots[0])) {
        thread.mutator.poll();
      }
      thread.roots[0] = 0;
      ++visits_;
    }
  }

  void expectChecksum() {
    TestThread thread(runtime_);
    int64_t sum = 0;
    for (int32_t slot = 0; slot < 2 * kLists; ++slot) {
      thread.roots[0] = thread.access.loadRef(table_.get(), thread.element(slot));
      sum += thread.sumOfList(0);
    }
    EXPECT_GT(visits_, 0);
    EXPECT_EQ(sum, (kLists * sumUpTo(kListLength)) + visits_);
  }

 private:
  // Replaces the head with a new node at the tail, and adds one to the new head.
  static void rotate(TestThread& thread) {
    HostAccess& access = thread.access;
    const Address fresh = thread.newNode(thread.valueOf(thread.roots[0]));
    ASSERT_NE(fresh, 0U);
    const Address old = thread.roots[0];
    const Address head = access.exchangeRef(old, kLeft, 0);
    Address tail = head;
    while (const Address next = access.loadRef(tail, kLeft)) tail = next;
    access.storeRef(tail, kLeft, fresh);
    access.storeWeak(head, kWeak, old);
    access.store(head, kValue, thread.valueOf(head) + 1);
    thread.roots[0] = head;
  }

  Runtime& runtime_;
  Handle table_;
  std::atomic<int64_t> visits_ = 0;
};

/// Left alone, a collector could run all its cycles while the mutators wait for a core. With this,
/// it starts a round of their work after each pause, and goes on only once that is under way.
class Starter {
 public:
  void startRound() {
    std::unique_lock lock(mutex_);
    ++round_;
    underWay_ = false;
    changed_.notify_all();
    changed_.wait(lock, [this] { return underWay_; });
  }

  /// Returns false once there are no more rounds.
  bool awaitRoundAfter(uint64_t& round) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_ || round_ > round; });
    round = round_;
    return !finished_;
  }

  void reportUnderWay() { set(underWay_); }
  void finish() { set(finished_); }

 private:
  void set(bool& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t round_ = 0;
  bool underWay_ = false;
  bool finished_ = false;
};

/// Runs `body` on several threads, and waits for them.
void inParallel(const std::function<void(unsigned)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (unsigned index = 0; index < kThreads; ++index) threads.emplace_back(body, index);
}

class ThreadsTest : public testing::TestWithParam<Collector> {};

TEST_P(ThreadsTest, FourMutatorsKeepTheChecksumThroughAThousandCycles) {
  Starter starter;
  Options options = optionsFor(GetParam(), 32 * kMiB);
  options.log = [&](std::string_view) { starter.startRound(); };
  const auto runtime = makeRuntime(options);
  SharedGraph graph(*runtime);
  const std::jthread collector([&] {
    while (runtime->statistics().cycles < 1000) runtime->collectConcurrently();
    starter.finish();
  });
  inParallel([&](unsigned index) {
    std::mt19937 random(index);
    for (uint64_t round = 0; starter.awaitRoundAfter(round);) {
      graph.churn(random, 10);
      graph.churn(random, 50, [&](Mutator& mutator) {
        starter.reportUnderWay();
        // Whatever the scheduler does, at least one pause finds a mutator running.
        const std::atomic_ref requested(mutator.thread().pollRequested);
        while (round == 1 && requested == 0 && runtime->statistics().cycles < 1000)
          std::this_thread::yield();
      });
    }
  });
  graph.expectChecksum();
  const Statistics statistics = runtime->statistics();
  EXPECT_GT(statistics.objectsEvacuatedByCollector, 0U);
  EXPECT_EQ(statistics.mutators.objectsEvacuated > 0, GetParam() != Collector::G1);
  EXPECT_GT(statistics.mutators.satbEntriesKept, 0U);
  EXPECT_GT(statistics.mutators.polls, 0U);
  EXPECT_GT(statistics.weakReferencesCleared, 0U);
}

TEST_P(ThreadsTest, TheChecksumHoldsInATightHeapUnderEveryDriver) {
  std::vector<Options> variants = {optionsFor(GetParam(), kMiB), optionsFor(Collector::None, kMiB)};
  for (const HeldPhase phase : {HeldPhase::Marking, HeldPhase::Evacuation, HeldPhase::UpdateRefs}) {
    variants.push_back(heldOptions(GetParam(), phase, kMiB));
  }
  variants.push_back(optionsFor(GetParam(), 4 * kMiB));
  variants.back().stress = true;
  for (const Options& options : variants) {
    const auto runtime = makeRuntime(options);
    SharedGraph graph(*runtime);
    inParallel([&](unsigned index) {
      std::mt19937 random(index);
      graph.churn(random, options.stress ? 1000 : 25'000);
    });
    graph.expectChecksum();
    EXPECT_GT(runtime->statistics().cycles + runtime->statistics().fullCollections, 1U);
  }
}

TEST_P(ThreadsTest, ParallelWorkersServeSeveralPrograms) {
  Options options = optionsFor(GetParam(), 24 * kMiB);
  options.workers = 4;
  const auto runtime = makeRuntime(options);
  Handle shared(*runtime);
  {
    TestThread thread(*runtime);
    thread.pushNodes(0, 150'000);  // Enough regions for every worker to take part.
    shared.set(thread.roots[0]);
  }
  inParallel([&](unsigned index) {
    EXPECT_TRUE(runRandomProgram(*runtime, index, 30'000));
    runtime->collectConcurrently();
    EXPECT_TRUE(runRandomProgram(*runtime, index, 10'000));
    runtime->collectFully();
  });
  TestThread thread(*runtime);
  thread.roots[0] = shared.get();
  EXPECT_EQ(thread.sumOfList(0), sumUpTo(150'000));
}

TEST_P(ThreadsTest, CyclesStartByThemselves) {
  const auto runtime = makeRuntime(optionsFor(GetParam()));
  TestThread thread(*runtime);
  thread.makeGarbage(5 * kMiB);
  while (runtime->statistics().cycles == 0) thread.mutator.poll();
  EXPECT_EQ(runtime->statistics().fullCollections, 0U);
}

TEST_P(ThreadsTest, ACycleThatStartsByItselfMovesObjectsOnlyIfThatPays) {
  for (const bool scattered : {false, true}) {
    const auto runtime = makeRuntime(optionsFor(GetParam(), 32 * kMiB));
    TestThread thread(*runtime);
    thread.pushNodes(0, 1);
    for (int count = 0; count < 170; ++count) {
      thread.makeGarbage(100 << 10);
      if (scattered) thread.pushNodes(0, 1);
    }
    while (runtime->statistics().cycles == 0) thread.mutator.poll();

    EXPECT_EQ(runtime->statistics().objectsEvacuatedByCollector > 0, scattered);
  }
}

TEST_P(ThreadsTest, AThreadOutsideHoldsUpNothingAndItsRootsMove) {
  const auto runtime = makeRuntime(optionsFor(GetParam()));
  TestThread thread(*runtime);
  thread.pushNodes(0, 10);
  const Address before = thread.roots[0];
  {
    const Outside outside(thread.mutator);
    std::thread([&] { runtime->collectConcurrently(); }).join();
  }
  EXPECT_NE(thread.roots[0], before);
  EXPECT_EQ(thread.sumOfList(0), sumUpTo(10));
}

TEST_P(ThreadsTest, EveryThreadLearnsThatTheHeapIsFull) {
  const auto runtime = makeRuntime(optionsFor(GetParam(), 4 * kMiB));
  std::latch allFull(kThreads);
  std::atomic<int64_t> total = 0;
  inParallel([&](unsigned) {
    TestThread thread(*runtime);
    const int64_t count = thread.pushNodes(0, INT32_MAX);
    total += count;
    {
      const Outside outside(thread.mutator);
      allFull.arrive_and_wait();
    }
    EXPECT_EQ(thread.sumOfList(0), sumUpTo(count));
  });
  EXPECT_GT(total * kNodeSize, 4 * kMiB * 99 / 100);
}

INSTANTIATE_TEST_SUITE_P(EveryModel, ThreadsTest, testing::ValuesIn(kConcurrentCollectors));

}  // namespace
}  // namespace weir::runtime
