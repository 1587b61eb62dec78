#include <random>

#include <gtest/gtest.h>

#include "ir/graph/evaluate.h"
#include "passes/simplify/divide_by_constant.h"

namespace weir::test {
namespace {

/// Small numbers, the neighbours of every power of two, and some random ones.
std::vector<int64_t> interestingValues(Type type) {
  std::vector<int64_t> values;
  std::mt19937_64 random(bitWidth(type));
  for (int64_t small = -20; small <= 20; ++small) values.push_back(small);
  for (unsigned bit = 0; bit < bitWidth(type); ++bit) {
    for (const uint64_t near : {(uint64_t{1} << bit) - 1, uint64_t{1} << bit,
                                (uint64_t{1} << bit) + 1, random() >> bit}) {
      values.push_back(normalize(type, near));
      values.push_back(normalize(type, 0 - near));
    }
  }
  return values;
}

// With a constant dividend the builder folds the whole sequence, one step at a time.
TEST(DivisionTest, ByAConstantGivesWhatDivisionGives) {
  for (const Type type : {Type::I32, Type::I64}) {
    const std::vector<int64_t> values = interestingValues(type);
    for (const int64_t divisor : values) {
      if (divisor == 0) continue;
      Function function("f", {}, Type::Void);
      Builder builder(function);
      for (const int64_t dividend : values) {
        for (const Op op : {Op::Div, Op::Rem, Op::UDiv, Op::URem}) {
          const NodeId result =
              divideByConstant(builder, op, builder.constant(type, dividend), divisor);
          ASSERT_TRUE(function[result].isConstant(
              evaluate({.op = op, .type = type}, type, dividend, divisor)))
              << infoOf(op).name << ' ' << dividend << ", " << divisor;
        }
      }
    }
  }
}

}  // namespace
}  // namespace weir::test
