#include <functional>
#include <random>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/analysis/frequencies.h"
#include "ir/analysis/loops.h"
#include "ir/analysis/schedule.h"
#include "ir/analysis/verifier.h"
#include "ir/graph/builder.h"
#include "tests/unit/ir/parsed.h"

namespace weir::test {
namespace {

constexpr std::string_view kNest = R"(
struct S { n: i32 }
func @f(%o: ref, %n: i32, %rare: bool) -> i32 {
entry:
  %late = xor %n, 5
  jump outer(0)
outer(%i: i32):
  jump inner(0)
inner(%j: i32):
  %invariant = mul %n, %n
  %row = mul %i, %invariant
  %cell = add %row, %j
  %old = load S.n %o
  %sum = add %old, %cell
  store S.n %o, %sum
  %j1 = add %j, 1
  %again = cmp.lt %j1, %n
  branch %again, inner(%j1), latch
latch:
  %i1 = add %i, 1
  %more = cmp.lt %i1, %n
  branch %more, outer(%i1), after
after:
  branch %rare, cold, warm, probability 0.125
cold:
  return %late
warm:
  return %old
}
)";

TEST(Analysis, FindsDominatorsAndNestedLoops) {
  Parsed parsed(kNest);
  const Cfg cfg(parsed.function());
  EXPECT_EQ(cfg.dominator(parsed.block("latch")), parsed.block("inner"));
  EXPECT_EQ(cfg.commonDominator(parsed.block("cold"), parsed.block("warm")), parsed.block("after"));
  EXPECT_TRUE(cfg.dominates(parsed.block("outer"), parsed.block("cold")));
  EXPECT_FALSE(cfg.dominates(parsed.block("cold"), parsed.block("warm")));

  const Loops loops(parsed.function(), cfg);
  EXPECT_EQ(loops.parent(parsed.block("inner")), parsed.block("outer"));
  EXPECT_EQ(loops.loopOf(parsed.block("latch")), parsed.block("outer"));
  EXPECT_EQ(loops.loopOf(parsed.block("after")), RegionId::None);
}

bool reachesAvoiding(const Function& function, RegionId target, RegionId avoided) {
  IdVector<RegionId, uint8_t> seen(function.regionCount());
  llvm::SmallVector<RegionId> pending{Function::kEntry};
  while (!pending.empty()) {
    const RegionId region = pending.pop_back_val();
    if (region == avoided || std::exchange(seen[region], 1) != 0) continue;
    for (const Edge edge : function[region].successors) pending.push_back(edge.region);
  }
  return seen[target] != 0;
}

TEST(Analysis, DominatorsMeetTheirDefinitionOnRandomGraphs) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    Function function("f", {Type::Bool}, Type::Void);
    const unsigned count = 2 + (seed % 20);
    for (unsigned i = 0; i < count; ++i) function.addRegion();
    Builder builder(function);
    for (const RegionId region : function.regionIds()) {
      const auto first = static_cast<RegionId>(2 + (random() % count));
      const auto second = static_cast<RegionId>(2 + (random() % count));
      builder.appendTo(region);
      builder.branch(function.parameter(0), first, second);
    }
    const Cfg cfg(function);
    for (const RegionId above : cfg.order()) {
      for (const RegionId below : cfg.order()) {
        ASSERT_EQ(cfg.dominates(above, below), !reachesAvoiding(function, below, above)) << seed;
      }
    }
  }
}

TEST(Analysis, ACycleWithTwoEntriesHasABackEdgeButIsNoLoop) {
  Parsed parsed(
      "func @f(%b: bool) {\nbranch %b, a, c\na:\njump c\nc:\nbranch %b, a, out\nout:\nreturn\n}");
  const Cfg cfg(parsed.function());
  const RegionId a = parsed.block("a");
  const RegionId c = parsed.block("c");
  EXPECT_EQ(cfg.dominator(a), Function::kEntry);
  EXPECT_EQ(cfg.dominator(c), Function::kEntry);
  EXPECT_NE(cfg.isBackEdge(a, c), cfg.isBackEdge(c, a));
  EXPECT_TRUE(Loops(parsed.function(), cfg).headers().empty());
}

TEST(Analysis, FrequenciesFollowLoopsAndStatedProbabilities) {
  Parsed parsed(kNest);
  ensureFrequencies(parsed.function());
  const auto frequency = [&](const char* name) {
    return parsed.function()[parsed.block(name)].frequency;
  };
  EXPECT_GT(frequency("inner"), 4 * frequency("outer"));
  EXPECT_GT(frequency("outer"), 4);
  EXPECT_NEAR(frequency("after"), 1, 0.01);
  EXPECT_NEAR(frequency("cold"), 0.125, 0.01);
}

TEST(Analysis, APureNodeGoesToTheColdestRegionThatCanHoldIt) {
  Parsed parsed(kNest);
  const Cfg cfg(parsed.function());
  ensureFrequencies(parsed.function(), cfg);
  const Schedule schedule(parsed.function(), cfg);
  EXPECT_EQ(schedule.regionOf(parsed.value("invariant")), Function::kEntry);
  EXPECT_EQ(schedule.regionOf(parsed.value("row")), parsed.block("outer"));
  EXPECT_EQ(schedule.regionOf(parsed.value("cell")), parsed.block("inner"));
  EXPECT_EQ(schedule.regionOf(parsed.value("late")), parsed.block("cold"));
}

TEST(Builder, FoldsAndNumbersOnlyWhenAsked) {
  Function function("f", {Type::I32}, Type::I32);
  const NodeId x = function.parameter(0);
  Builder folding(function);
  EXPECT_EQ(folding.binary(Op::Add, x, 0), x);
  EXPECT_EQ(folding.binary(Op::Mul, x, 7),
            folding.binary(Op::Mul, folding.constant(Type::I32, 7), x));
  EXPECT_EQ(folding.binary(Op::Shl, folding.constant(Type::I32, 3), 34),
            folding.constant(Type::I32, 12));
  Builder literal(function, Folding::Off);
  EXPECT_NE(literal.binary(Op::Add, x, 0), x);
  EXPECT_NE(literal.binary(Op::Mul, x, 7), literal.binary(Op::Mul, x, 7));
}

void expectRefused(const std::function<void(Parsed&, Function&)>& damage, const char* cause) {
  Parsed parsed(kNest);
  ASSERT_EQ(verify(parsed.module, parsed.function()), absl::OkStatus());
  damage(parsed, parsed.function());
  EXPECT_THAT(std::string(verify(parsed.module, parsed.function()).message()),
              testing::HasSubstr(cause));
}

TEST(Verifier, RefusesBrokenDataEdges) {
  expectRefused([](Parsed& p, Function& f) { f[p.value("sum")].in[0] = p.value("o"); },
                "found ref");
  expectRefused([](Parsed& p, Function& f) { f[p.value("late")].in[0] = p.value("late"); },
                "depends on itself");
  expectRefused([](Parsed& p, Function& f) { f.remove(p.value("old")); }, "uses a deleted node");
  expectRefused([](Parsed& p, Function& f) { f.inputs(p.value("i"))[0] = p.value("old"); },
                "does not dominate");
  expectRefused([](Parsed& p, Function& f) { f.inputs(p.value("i"))[0] = p.value("rare"); },
                "an input of another type");
  expectRefused([](Parsed& p, Function& f) { f[p.value("old")].immediate = 9; }, "does not exist");
}

TEST(Verifier, RefusesBrokenControlAndEffectEdges) {
  expectRefused([](Parsed& p, Function& f) { f[p.value("old")].control = Function::kEntry; },
                "wrong control edge");
  expectRefused([](Parsed& p, Function& f) { f[f[p.value("old")].next].effect = NodeId::None; },
                "wrong effect edge");
  expectRefused([](Parsed& p, Function& f) { f.removeEdge(p.block("after"), 0); },
                "do not match its terminator");
  expectRefused([](Parsed& p, Function& f) { f[p.block("cold")].predecessors[0].index = 1; },
                "ends disagree");
  expectRefused(
      [](Parsed& p, Function& f) { f.redirectEdge(p.block("after"), 0, p.block("warm")); },
      "is unreachable");
  expectRefused([](Parsed&, Function& f) { f.stage = Stage::Expanded; }, "cannot remain at stage");
}

}  // namespace
}  // namespace weir::test
