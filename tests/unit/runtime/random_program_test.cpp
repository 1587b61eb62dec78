#include "tests/unit/runtime/random_program.h"

#include <tuple>

namespace weir::runtime {
namespace {

class RandomProgramTest : public testing::TestWithParam<std::tuple<Collector, RefMode>> {
 protected:
  static Options options() {
    Options options = optionsFor(std::get<Collector>(GetParam()));
    options.refMode = std::get<RefMode>(GetParam());
    return options;
  }
  static bool hasBarriers() { return std::get<Collector>(GetParam()) != Collector::None; }
};

TEST_P(RandomProgramTest, SurvivesCollectionsThatStartByThemselves) {
  const auto runtime = makeRuntime(options());
  ASSERT_TRUE(runRandomProgram(*runtime, 1, 200'000));
  const Statistics statistics = runtime->statistics();
  EXPECT_GT(statistics.cycles + statistics.fullCollections, 0U);
  EXPECT_TRUE(hasBarriers() || statistics.cycles == 0);
}

TEST_P(RandomProgramTest, SurvivesEachHeldPhase) {
  for (size_t phase = 0; phase < kHeldPhaseNames.size(); ++phase) {
    Options held = options();
    held.heldPhase = static_cast<HeldPhase>(phase);
    const auto runtime = makeRuntime(held);
    ASSERT_TRUE(runRandomProgram(*runtime, 2, 150'000)) << kHeldPhaseNames[phase];
    EXPECT_GT(runtime->statistics().fullCollections, 0U) << kHeldPhaseNames[phase];
  }
}

TEST_P(RandomProgramTest, SurvivesStress) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Options stress = options();
    stress.stress = true;
    stress.seed = seed;
    stress.onVerificationFailure = [](std::string_view message) { ADD_FAILURE() << message; };
    const auto runtime = makeRuntime(stress);
    ASSERT_TRUE(runRandomProgram(*runtime, seed, 4000));
    const Statistics statistics = runtime->statistics();
    EXPECT_GT(statistics.cycles, 10U);
    EXPECT_GT(statistics.fullCollections, 0U);
    EXPECT_GT(statistics.objectsEvacuatedByCollector, 0U);
    EXPECT_GT(statistics.weakReferencesCleared, 0U);
    EXPECT_EQ(statistics.mutators.objectsEvacuated > 0,
              hasBarriers() && options().collector != Collector::G1);
    EXPECT_EQ(statistics.mutators.satbEntriesKept > 0, hasBarriers());
  }
}

INSTANTIATE_TEST_SUITE_P(EveryModel, RandomProgramTest,
                         testing::Combine(testing::ValuesIn(kCollectors),
                                          testing::ValuesIn(kRefModes)));

}  // namespace
}  // namespace weir::runtime
