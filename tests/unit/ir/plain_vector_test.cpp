#include "ir/graph/plain_vector.h"

#include <numeric>
#include <vector>

#include <gtest/gtest.h>

namespace weir::test {
namespace {

constexpr size_t kInlineCount = 4;
using Numbers = PlainVector<int, kInlineCount * sizeof(int)>;

std::vector<int> upTo(size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Numbers numbersOf(const std::vector<int>& values) {
  Numbers numbers;
  numbers.append(values);
  return numbers;
}

std::vector<int> contentsOf(llvm::ArrayRef<int> numbers) { return numbers.vec(); }

TEST(PlainVector, KeepsOnlyWhatIsWantedAsItGrows) {
  Numbers numbers;
  for (int i = 0; i < 200; ++i) numbers.pushIf(i % 2 == 0, i / 2);
  EXPECT_EQ(contentsOf(numbers), upTo(100));
  EXPECT_EQ(numbers.pop(), 99);
  EXPECT_EQ(numbers.back(), 98);
}

TEST(PlainVector, AppendsItsOwnItemWhenItIsFull) {
  Numbers numbers(40, 7);
  ASSERT_EQ(numbers.capacity(), 40U);
  numbers.push_back(numbers[0]);
  EXPECT_EQ(contentsOf(numbers), std::vector<int>(41, 7));
}

TEST(PlainVector, CopiesAndMovesBetweenInlineAndHeapStorage) {
  for (const size_t from : {size_t{0}, kInlineCount, kInlineCount + 1}) {
    for (const size_t to : {size_t{0}, kInlineCount, kInlineCount + 1}) {
      Numbers source = numbersOf(upTo(from));
      Numbers copy(to, -1);
      Numbers moved(to, -1);
      copy = source;
      moved = std::move(source);
      source = Numbers(kInlineCount, -2);
      EXPECT_EQ(contentsOf(copy), upTo(from));
      EXPECT_EQ(contentsOf(moved), upTo(from));
    }
  }
}

}  // namespace
}  // namespace weir::test
