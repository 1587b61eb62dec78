// Every program in tests/lit/cases, in every configuration.
#include "tests/unit/support/cases.h"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "passes/pipeline.h"
#include "runtime/host_access.h"
#include "tests/unit/support/mappable.h"
#include "tests/unit/support/must.h"
#include "tests/unit/support/session.h"

namespace weir::test {
namespace {

using preset::Collector;
using runtime::HeldPhase;

class Cases : public testing::TestWithParam<Case> {};

// Each setting of the rest gets two of the four reference modes, and which two changes from one
// setting to the next and from case to case.
Configurations matrixFor(const Case& sample) {
  Configurations matrix;
  std::minstd_rand random(static_cast<unsigned>(&caseNamed(sample.name) - allCases().data()) + 1);
  for (const Configuration& setting : inEachState(inEachForm(withEachCollector({{}})))) {
    std::ranges::sample(withEachRefMode({setting}), std::back_inserter(matrix), 2, random);
  }
  return matrix;
}

TEST_P(Cases, GiveTheirResultInEveryConfiguration) {
  uint32_t trapLine = 0;
  for (const Configuration& configuration : matrixFor(GetParam())) {
    SCOPED_TRACE(configuration.describe());
    Session session(GetParam().source, configuration);
    ASSERT_EQ(session.call("main"), GetParam().result);
    if (trapLine == 0) trapLine = session.lastTrapLine();
    ASSERT_EQ(session.lastTrapLine(), trapLine);
  }
}

TEST_P(Cases, PrintParseAndRunTheSameAfterEveryPass) {
  // Not `based`: the text would hold the base of another heap.
  constexpr RefMode kMode = kCanMapShiftedHeap ? RefMode::Shifted : RefMode::Unscaled;
  for (Configuration configuration : withEachCollector({{.form = Form::Source}})) {
    configuration.runtime.refMode = kMode;
    configuration.runtime.stress = true;
    configuration.runtime.seed = 1;
    const auto model =
        preset::createModel({.collector = configuration.runtime.collector, .refs = {kMode}});
    Module module = must(parseModule(*model, GetParam().source));
    PassList passes = defaultPasses(BarrierMode::Coalesced);
    passes.insert(passes.begin(), nullptr);
    for (const Pass* pass : passes) {
      SCOPED_TRACE(configuration.describe() + ", after " +
                   std::string(pass != nullptr ? pass->name : "parsing"));
      if (pass != nullptr) must(runPipeline(module, {.passes = {pass}, .verify = true}));
      const std::string text = printModule(module);
      ASSERT_EQ(printModule(must(parseModule(*model, text))), text);
      ASSERT_EQ(Session(text, configuration).call("main"), GetParam().result);
    }
    configuration.form = Form::Native;
    EXPECT_EQ(Session(printModule(module), configuration).call("main"), GetParam().result);
  }
}

INSTANTIATE_TEST_SUITE_P(, Cases, testing::ValuesIn(allCases()), testing::PrintToStringParamName());

TEST(Heaps, ShiftedAndBasedLieAboveFourGibibytes) {
  for (const RefMode mode : {mappable(RefMode::Shifted), RefMode::Based}) {
    Configuration configuration;
    configuration.runtime.refMode = mode;
    Session session("", configuration);
    runtime::Mutator mutator(session.runtime());
    EXPECT_GT(runtime::HostAccess(mutator).allocateArray(Type::I32, 1), uint64_t{1} << 32);
  }
}

struct Path {
  const char* sample;
  Collector collector;
  std::optional<HeldPhase> phase;  // Without one, under stress.
  const char* region;
  uint64_t runtime::MutatorCounts::* counter;  // Shows that compiled code got there too.
};

// Results alone would also come out right if a held phase never sent the code down these paths.
TEST(Paths, MidAndSlowPathsReallyRun) {
  using Totals = runtime::MutatorCounts;
  constexpr Collector kShenandoah = Collector::Shenandoah;
  constexpr Collector kBrooks = Collector::Brooks;
  const std::vector<Path> paths = {
      {"list_reverse", kShenandoah, HeldPhase::Marking, "satb.slow", &Totals::satbFlushes},
      {"list_reverse", kBrooks, HeldPhase::Marking, "satb.slow", &Totals::satbFlushes},
      {"list_reverse", kShenandoah, HeldPhase::Evacuation, "lrb.mid", &Totals::evacuateCalls},
      {"list_reverse", kShenandoah, HeldPhase::Evacuation, "lrb.slow", &Totals::objectsEvacuated},
      {"list_reverse", kBrooks, HeldPhase::Evacuation, "wb.mid", &Totals::evacuateCalls},
      {"list_reverse", kBrooks, HeldPhase::Evacuation, "wb.slow", &Totals::objectsEvacuated},
      {"weak_fields", kShenandoah, HeldPhase::Marking, "weak.slow", &Totals::weakLoads},
      {"weak_fields", kBrooks, HeldPhase::UpdateRefs, "weak.slow", &Totals::weakLoads},
      {"list_reverse", Collector::None, std::nullopt, "poll.slow", &Totals::polls},
      {"list_reverse", Collector::None, HeldPhase::Idle, "allocate.slow", &Totals::slowAllocations},
  };
  for (const Path& path : paths) {
    Configuration base;
    base.runtime.collector = path.collector;
    base.runtime.heldPhase = path.phase;
    base.runtime.stress = !path.phase;
    for (const Configuration& configuration : inEachForm(withEachRefMode({base}))) {
      SCOPED_TRACE(configuration.describe() + ", " + path.region);
      const Case& sample = caseNamed(path.sample);
      Session session(sample.source, configuration);
      ASSERT_EQ(session.call("main"), sample.result);
      ASSERT_GT(session.runtime().statistics().mutators.*path.counter, 0U);
      // Expansion may merge a body's first region into its site, and the name with it.
      if (configuration.form < Form::Expanded) {
        ASSERT_GT(session.counts().runsOf(path.region), 0U);
      }
    }
  }
}

TEST(Paths, AnIdleCollectorEntersNoGuardedBarrier) {
  Configuration configuration{.form = Form::Source};
  configuration.runtime.heldPhase = HeldPhase::Idle;
  for (const Configuration& each : withEachCollector({configuration})) {
    Session session(caseNamed("atomics").source, each);
    session.call("main");
    // No state guards a card mark, so those are all that may run.
    const uint64_t cardMarks = session.counts().runsOf("card.mid");
    EXPECT_EQ(cardMarks != 0, each.runtime.collector == Collector::G1) << each.describe();
    EXPECT_EQ(session.counts().barrierBodies, cardMarks) << each.describe();
  }
}

// The retry is for a slot that holds another copy of the expected object.
TEST(Paths, ACompareAndSwapRetriesOnAnotherCopy) {
  for (const Collector collector : {Collector::Shenandoah, Collector::Brooks}) {
    Configuration configuration{.form = Form::Source};
    configuration.runtime.collector = collector;
    configuration.runtime.stress = true;
    Session session(caseNamed("atomics").source, configuration);
    ASSERT_EQ(session.call("main"), caseNamed("atomics").result);
    EXPECT_GT(session.counts().runsOf("cas.retry"), 0U) << configuration.describe();
  }
}

}  // namespace
}  // namespace weir::test
