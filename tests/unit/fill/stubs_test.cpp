// Runs every variant of the stubs on every short length at every alignment, between guard pages.
#include "backend/stubs.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

#include <gtest/gtest.h>
#include <llvm/Support/MathExtras.h>

#include "ir/presets/presets.h"
#include "jit/targets.h"
#include "tests/unit/fill/stub_runner.h"

namespace weir {
namespace {

constexpr size_t kLongestShort = 1024;
constexpr size_t kLongestSimulated = 100'000;
constexpr size_t kAlignments = 64;
constexpr size_t kMargin = 640;  // More than any one store, or block of `DC ZVA`, could overrun.
constexpr uint64_t kValue = 0x8877'6655'4433'2291;  // No two bytes are alike, and none is 0.
// On both sides of each length at which a stub changes its method.
constexpr std::array<size_t, 8> kLongSizes = {1528, 2048,  4096 + 8,        8192 - 8,
                                              9000, 65544, (512 << 10) - 8, (512 << 10) + 136};

/// Memory between two pages that fault, in which no byte has its neighbours' value.
class GuardedMemory {
 public:
  explicit GuardedMemory(size_t leastSize)
      : original_(llvm::alignTo(leastSize, page_)),
        mapping_(static_cast<uint8_t*>(
            mmap(nullptr, size() + (2 * page_), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(at(0), size(), PROT_READ | PROT_WRITE), 0);
    for (size_t i = 0; i < size(); ++i) original_[i] = static_cast<uint8_t>(1 + (i % 251));
    std::ranges::copy(original_, at(0));
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(mapping_, size() + (2 * page_)); }

  size_t size() const { return original_.size(); }
  uint8_t* at(size_t offset) const { return mapping_ + page_ + offset; }
  const uint8_t* original(size_t offset) const { return original_.data() + offset; }

  /// Whether the range holds `expected`. Undoes that, and checks that nothing near it changed.
  bool takeBack(size_t offset, const uint8_t* expected, size_t bytes) const {
    const bool isRight = std::memcmp(at(offset), expected, bytes) == 0;
    std::memcpy(at(offset), original(offset), bytes);
    const size_t first = offset - std::min(offset, kMargin);
    const size_t end = std::min(offset + bytes + kMargin, size());
    return isRight && std::memcmp(at(first), original(first), end - first) == 0;
  }
  bool isOriginal() const { return std::memcmp(at(0), original(0), size()) == 0; }

 private:
  size_t page_ = static_cast<size_t>(getpagesize());
  std::vector<uint8_t> original_;
  uint8_t* mapping_;
};

class Stubs : public testing::TestWithParam<std::tuple<StubVariant, unsigned>> {
 protected:
  /// Each alignment in the open, and each end against its guard page.
  std::vector<size_t> placesFor(size_t bytes, size_t step) const {
    std::vector<size_t> places = {0, memory_.size() - bytes};
    // Blocks of `DC ZVA` are larger than a cache line, so the place moves with the length.
    const size_t line = kLongestShort + (alignments_ * ((bytes / element_) % 32));
    for (size_t offset = 0; offset < alignments_; offset += step) places.push_back(line + offset);
    return places;
  }

  void checkFills(size_t bytes, size_t step) {
    // The stubs must ignore the bits above the element.
    for (const uint64_t value : {kValue, uint64_t{0}, kValue << 1U << ((8 * element_) - 1)}) {
      std::vector<uint8_t> expected(bytes + 1);
      for (size_t i = 0; i < bytes; i += element_) std::memcpy(&expected[i], &value, element_);
      for (const size_t to : placesFor(bytes, step)) {
        runner_.fill(shift_, memory_.at(to), value, bytes / element_);
        ASSERT_TRUE(memory_.takeBack(to, expected.data(), bytes))
            << bytes << " bytes of " << std::hex << value << " at " << std::dec << to;
      }
    }
  }

  void checkCopy(size_t to, size_t from, size_t bytes) {
    runner_.copy(shift_, memory_.at(to), memory_.at(from), bytes / element_);
    ASSERT_TRUE(memory_.takeBack(to, memory_.original(from), bytes))
        << bytes << " bytes from " << from << " to " << to;
  }

  /// Overlapping at each distance, both ways, with the ends against the guard pages in turn.
  void checkCopies(size_t bytes, std::span<const size_t> distances) {
    for (const size_t distance : distances) {
      for (const size_t low : {size_t{0}, memory_.size() - bytes - distance}) {
        ASSERT_NO_FATAL_FAILURE(checkCopy(low, low + distance, bytes));
        ASSERT_NO_FATAL_FAILURE(checkCopy(low + distance, low, bytes));
      }
    }
  }

  StubRunner runner_{std::get<0>(GetParam())};
  unsigned shift_ = std::get<1>(GetParam());
  size_t element_ = size_t{1} << shift_;
  // The AArch64 stubs look at no more than four bits of an address, outside `DC ZVA`.
  size_t alignments_ = runner_.isSimulated() ? 16 : kAlignments;
  GuardedMemory memory_{kLongSizes.back() + (8 * kLongestShort)};
};

TEST_P(Stubs, FillEveryShortLengthAtEveryAlignment) {
  for (size_t bytes = 0; bytes <= kLongestShort; bytes += element_) {
    ASSERT_NO_FATAL_FAILURE(checkFills(bytes, element_));
  }
  EXPECT_TRUE(memory_.isOriginal());
}

TEST_P(Stubs, FillLongRanges) {
  for (const size_t bytes : kLongSizes) {
    if (runner_.isSimulated() && bytes > kLongestSimulated) break;
    ASSERT_NO_FATAL_FAILURE(checkFills(bytes + element_, bytes < 65536 ? element_ : 56 + element_));
  }
  EXPECT_TRUE(memory_.isOriginal());
}

TEST_P(Stubs, ZeroByBlocksOnlyIfThatIsAllowed) {
  if (!runner_.isSimulated()) GTEST_SKIP() << "only a simulator can count them";
  constexpr size_t kBytes = 4096;
  runner_.fill(shift_, memory_.at(8), 1, kBytes / element_);
  EXPECT_EQ(runner_.zvaCount(), 0U);
  runner_.fill(shift_, memory_.at(8), 0, kBytes / element_);
  const unsigned blockShift = std::get<0>(GetParam()).zvaBlockShift;
  EXPECT_EQ(runner_.zvaCount(), blockShift == 0 ? 0 : (kBytes >> blockShift) - 1);
}

TEST_P(Stubs, CopyEveryShortLengthAtEveryOverlap) {
  std::vector<size_t> distances = {96, 128, 136, 2 * kLongestShort};
  for (size_t distance = 0; distance <= alignments_; distance += element_) {
    distances.push_back(distance);
  }
  for (size_t bytes = 0; bytes <= kLongestShort / 2; bytes += element_) {
    ASSERT_NO_FATAL_FAILURE(checkCopies(bytes, distances));
  }
  ASSERT_NO_FATAL_FAILURE(checkCopies(9000 + element_, std::array{element_, size_t{9008}}));
  EXPECT_TRUE(memory_.isOriginal());
}

template <typename Element>
bool holdsWholeElements(const uint8_t* start, size_t bytes) {
  for (size_t i = 0; i < bytes; i += sizeof(Element)) {
    const Element element =
        __atomic_load_n(reinterpret_cast<const Element*>(start + i), __ATOMIC_RELAXED);
    if (element != 0 && element != static_cast<Element>(UINT64_MAX)) return false;
  }
  return true;
}

TEST_P(Stubs, ShowAnotherThreadOnlyWholeElements) {
  if (runner_.isSimulated()) GTEST_SKIP() << "a simulator's stores are not the processor's";
  constexpr size_t kBytes = 512;
  constexpr std::array kChecks = {holdsWholeElements<uint8_t>, holdsWholeElements<uint16_t>,
                                  holdsWholeElements<uint32_t>, holdsWholeElements<uint64_t>};
  std::memset(memory_.at(0), 0, kBytes);
  std::atomic<bool> isWhole = true;
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (!kChecks[shift_](memory_.at(0), kBytes)) isWhole = false;
    }
  });
  for (size_t round = 0; round < 4000; ++round) {
    uint8_t* to = memory_.at((round * element_) % kAlignments);
    const size_t count = (round * 7) % ((kBytes - kAlignments) / element_);
    runner_.fill(shift_, to, round % 2 == 0 ? UINT64_MAX : 0, count);
    runner_.copy(shift_, to, memory_.at(element_ * 3), count);
  }
  EXPECT_TRUE(isWhole);
}

TEST(Aarch64Stubs, FillInAtMost8KiB) {
  const auto target = targetFor(backend::Architecture::Aarch64);
  if (!target.ok()) GTEST_SKIP() << target.status();
  for (const bool isSimd : {false, true}) {
    backend::Cpu cpu(backend::Architecture::Aarch64);
    cpu.set(backend::CpuFeature::SimdFill, isSimd);
    const backend::Stubs stubs = (*target)->emitStubs(*preset::createModel({}), cpu);
    // The table comes first, and the copy stubs follow.
    EXPECT_LE(stubs.copy.back() - stubs.routines.front().offset, 8192U);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryVariant, Stubs,
                         testing::Combine(testing::ValuesIn(runnableVariants()),
                                          testing::Range(0U, backend::kElementSizes)),
                         [](const auto& test) {
                           return std::get<0>(test.param).name + "_" +
                                  std::to_string(8 << std::get<1>(test.param));
                         });

}  // namespace
}  // namespace weir
