#include "backend/fill_plan.h"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

namespace weir::backend {
namespace {

void checkPlan(uint32_t bytes, StoreWidths widths) {
  const StorePlan plan = planStores(bytes, widths);
  std::vector<bool> covered(bytes);
  for (const auto [offset, width] : plan) {
    ASSERT_LE(offset + width, bytes);
    ASSERT_LE(width, widths.widest);
    ASSERT_EQ(offset % widths.narrowest, 0U);
    ASSERT_EQ(width % widths.narrowest, 0U);
    std::fill_n(covered.begin() + offset, width, true);
  }
  ASSERT_EQ(std::ranges::count(covered, true), bytes);
  uint32_t usable = widths.widest;
  while (usable > bytes) usable /= 2;
  ASSERT_LT((plan.size() - 1) * usable, bytes) << "one store fewer would do";
}

TEST(FillPlan, CoversTheRangeWithTheFewestWholeElementStores) {
  for (const uint32_t element : {1U, 2U, 4U, 8U}) {
    for (const uint32_t widest : {8U, 16U, 32U}) {
      for (uint32_t bytes = element; bytes <= 300; bytes += element) {
        ASSERT_NO_FATAL_FAILURE(checkPlan(bytes, {element, widest})) << bytes << " bytes";
      }
    }
  }
}

TEST(FillPlan, EndsWithTheNarrowestStoreThatFinishes) {
  EXPECT_EQ(planStores(37, {1, 16}), (StorePlan{{0, 16}, {16, 16}, {29, 8}}));
  EXPECT_EQ(planStores(17, {4, 32}), (StorePlan{{0, 16}, {13, 4}}));
  EXPECT_TRUE(planStores(0, {1, 16}).empty());
}

TEST(FillPlan, RepeatsOnlyTheElementsBits) {
  EXPECT_EQ(repeated(0xFFFF'FF80, 0), 0x8080'8080'8080'8080U);
  EXPECT_EQ(repeated(0x1'1234, 1), 0x1234'1234'1234'1234U);
  EXPECT_EQ(repeated(0x7'0000'0001, 2), 0x1'0000'0001U);
  EXPECT_EQ(repeated(0x7'0000'0001, 3), 0x7'0000'0001U);
}

}  // namespace
}  // namespace weir::backend
