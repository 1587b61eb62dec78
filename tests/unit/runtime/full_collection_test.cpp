#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {
namespace {

/// Byte arrays of chosen sizes, each filled with a pattern of its own.
class ByteArrays {
 public:
  explicit ByteArrays(Runtime& runtime) : thread_(runtime) { thread_.roots.clear(); }

  /// `size` counts the header. Returns false if the heap is full.
  bool add(size_t size, bool live) {
    const auto length = static_cast<int32_t>(size - preset::kArrayDataOffset);
    const Address array = thread_.access.allocateArray(Type::U8, length);
    if (array == 0) return false;
    if (!live) return true;
    std::ranges::copy(patternFor(sizes_.size(), length), dataOf(array));
    thread_.roots.push_back(array);
    sizes_.push_back(size);
    return true;
  }

  void drop(size_t index) {
    thread_.roots[index] = 0;
    sizes_[index] = 0;
  }

  void expectIntact(const Runtime& runtime) const {
    for (size_t index = 0; index < sizes_.size(); ++index) {
      if (sizes_[index] == 0) continue;
      const Address array = thread_.roots[index];
      ASSERT_EQ(arrayLength(array) + preset::kArrayDataOffset, sizes_[index]) << index;
      const std::vector<uint8_t> pattern = patternFor(index, arrayLength(array));
      ASSERT_TRUE(std::equal(pattern.begin(), pattern.end(), dataOf(array))) << index;
    }
    EXPECT_EQ(runtime.statistics().lastFullCollection.liveBytes,
              std::accumulate(sizes_.begin(), sizes_.end(), size_t{0}));
  }

 private:
  static uint8_t* dataOf(Address array) {
    return pointerTo<uint8_t>(array + preset::kArrayDataOffset);
  }
  static std::vector<uint8_t> patternFor(size_t index, size_t length) {
    std::vector<uint8_t> pattern(length);
    std::iota(pattern.begin(), pattern.end(), static_cast<uint8_t>(index * 7));
    return pattern;
  }

  TestThread thread_;
  std::vector<size_t> sizes_;
};

Options withWorkers(unsigned workers, size_t heapSize) {
  Options options = optionsFor(Collector::None, heapSize);
  options.workers = workers;
  return options;
}

TEST(FullCollection, ObjectsAndSplitsOnRegionBoundaries) {
  // Regions are exactly full, then slide by these amounts.
  for (const size_t gap : {size_t{16}, kRegionSize / 4, kRegionSize / 2, kRegionSize}) {
    const auto runtime = makeRuntime(withWorkers(3, 8 * kMiB));
    ByteArrays arrays(*runtime);
    for (size_t left = gap; left > 0; left -= std::min(left, kMaxRegularSize)) {
      arrays.add(std::min(left, kMaxRegularSize), false);
    }
    for (int count = 0; count < 64; ++count) arrays.add(kRegionSize / 4, true);
    runtime->collectFully();
    arrays.expectIntact(*runtime);
    EXPECT_EQ(runtime->statistics().usedBytes, 16 * kRegionSize);
  }
}

TEST(FullCollection, MixedSizesSurviveAnyNumberOfWorkers) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Options options = withWorkers(1 + (seed % 4), 16 * kMiB);
    options.shadowRegions = seed % 3 != 0;
    const auto runtime = makeRuntime(options);
    ByteArrays arrays(*runtime);
    std::mt19937 random(seed);
    for (size_t total = 0; total < 8 * kMiB;) {
      // Sizes near 512 bytes end on either side of a word of the bitmap.
      const size_t size = 16 + (8 * (random() % (random() % 200 == 0 ? 30'000 : 70)));
      ASSERT_TRUE(arrays.add(size, random() % (seed % 2 == 0 ? 3 : 300) != 0));
      total += size;
    }
    runtime->collectFully();
    arrays.expectIntact(*runtime);
  }
}

TEST(FullCollection, ShadowsBreakAChainAndReportUtilisation) {
  const auto runtime = makeRuntime(withWorkers(4, 32 * kMiB));
  TestThread thread(*runtime);
  constexpr int64_t kCount = 500'000;
  constexpr size_t kAttempts = 200;
  thread.roots.resize(kAttempts + 1);
  for (size_t root = 1; root <= kAttempts; ++root) thread.roots[root] = thread.newNode(0);
  thread.pushNodes(0, kCount);
  // A shadow needs a second worker to wake before the first is done, which takes a free core.
  FullCollectionReport report;
  for (size_t root = 1; root <= kAttempts && report.shadowFills == 0; ++root) {
    thread.roots[root] = 0;
    runtime->collectFully();
    report = runtime->statistics().lastFullCollection;
    ASSERT_EQ(thread.sumOfList(0), sumUpTo(kCount));
  }
  EXPECT_GT(report.shadowFills, 0U);
  ASSERT_EQ(report.utilisation.size(), 4U);
  for (const double share : report.utilisation) EXPECT_LE(share, 1.0);
  EXPECT_GT(std::ranges::max(report.utilisation), 0.0);
}

TEST(FullCollection, FinishesWithNoEmptyRegion) {
  const auto runtime = makeRuntime(withWorkers(4, 8 * kMiB));
  TestThread thread(*runtime);
  thread.pushNodes(1, 100);
  const int64_t count = thread.pushNodes(0, INT32_MAX);
  thread.roots[1] = 0;
  runtime->collectFully();
  EXPECT_TRUE(runtime->statistics().lastFullCollection.dependencies.empty.empty());
  EXPECT_EQ(thread.sumOfList(0), sumUpTo(count));
}

TEST(FullCollection, PacksLargeObjectsToMakeRoomForAnother) {
  const auto runtime = makeRuntime(withWorkers(2, 8 * kMiB));
  ByteArrays arrays(*runtime);
  for (int count = 0; count < 16; ++count) ASSERT_TRUE(arrays.add(2 * kRegionSize, true));
  EXPECT_FALSE(arrays.add(2 * kRegionSize, false));
  for (size_t index = 0; index < 16; index += 2) arrays.drop(index);
  EXPECT_TRUE(arrays.add(16 * kRegionSize, false));
  arrays.expectIntact(*runtime);
}

TEST(FullCollection, TakesOverFromEveryPhase) {
  for (const Collector collector : kConcurrentCollectors) {
    for (const HeldPhase phase :
         {HeldPhase::Marking, HeldPhase::Evacuation, HeldPhase::UpdateRefs}) {
      const auto runtime = makeRuntime(heldOptions(collector, HeldPhase::Idle));
      TestThread thread(*runtime);
      thread.pushNodes(0, 30'000);
      thread.access.storeWeak(thread.roots[0], kWeak,
                              thread.access.loadRef(thread.roots[0], kLeft));
      ASSERT_TRUE(runtime->holdPhase(phase).ok());
      runtime->collectFully();
      EXPECT_EQ(runtime->statistics().lastFullCollection.liveBytes, 30'000 * kNodeSize);
      EXPECT_EQ(thread.sumOfList(0), sumUpTo(30'000));
      EXPECT_EQ(thread.valueOf(thread.access.loadWeak(thread.roots[0], kWeak)), 29'999);
    }
  }
}

}  // namespace
}  // namespace weir::runtime
