#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/engine.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr int kBarriersPerLevel = 4;
constexpr std::array kCollectors = {preset::Collector::Shenandoah, preset::Collector::Brooks};

/// Loop nests in a row, with a counter, two reference loads and two stores at each level.
std::string deepNests(int barriers, int depth) {
  std::string text = "struct S { a: ref, b: ref }\nfunc @f(%s: ref, %n: i32) {\nentry:\n";
  for (int nest = 0; nest < barriers / (depth * kBarriersPerLevel); ++nest) {
    for (int level = 0; level < depth; ++level) {
      text += fmt::format(R"(  jump loop{0}_{1}(0)
loop{0}_{1}(%i{0}_{1}: i32):
  %x{0}_{1} = load S.a %s
  %y{0}_{1} = load S.b %x{0}_{1}
  store S.a %y{0}_{1}, %s
  store S.b %s, %y{0}_{1}
)",
                          nest, level);
    }
    for (int level = depth; level-- > 0;) {
      text += fmt::format(R"(  %next{0}_{1} = add %i{0}_{1}, 1
  %more{0}_{1} = cmp.lt %next{0}_{1}, %n
  branch %more{0}_{1}, loop{0}_{1}(%next{0}_{1}), after{0}_{1}
after{0}_{1}:
)",
                          nest, level);
    }
  }
  return text + "  return\n}\n";
}

/// Compiling for a target does not need a way to run its code.
std::vector<backend::Architecture> builtArchitectures() {
  std::vector built = {backend::Architecture::X86_64, backend::Architecture::Aarch64};
  std::erase_if(built, [](backend::Architecture each) { return !targetFor(each).ok(); });
  return built;
}

class CodeGrowthTest : public testing::TestWithParam<backend::Architecture> {
 protected:
  static double codeSize(preset::Collector collector, BarrierMode mode, int barriers, int depth) {
    const auto model = preset::createModel({.collector = collector});
    Module module = must(
        parseModule(*model, deepNests(barriers, std::min(depth, barriers / kBarriersPerLevel))));
    const backend::Target& target = *must(targetFor(GetParam()));
    const CompileOptions options{.pipeline = {.passes = defaultPasses(mode)}};
    return static_cast<double>(
        must(generateCode(module, target, defaultCpu(GetParam()), options))[0].bytes.size());
  }
};

TEST_P(CodeGrowthTest, StaysLinearWithTenThousandBarriersInDeepNests) {
  for (const auto collector : kCollectors) {
    for (const int depth : {5, 25, 2500}) {
      const double small = codeSize(collector, BarrierMode::Coalesced, 1000, depth);
      const double large = codeSize(collector, BarrierMode::Coalesced, 10000, depth);
      const double separate = codeSize(collector, BarrierMode::Separate, 10000, depth);
      EXPECT_LT(large, small * 10.5) << "depth " << depth;
      EXPECT_LT(large, separate * 1.5) << "depth " << depth;
      RecordProperty(fmt::format("bytes_{}_{}", static_cast<int>(collector), depth),
                     fmt::format("{} {} {}", small, large, separate));
    }
  }
}

// The worst depth is the last at which the cost model still versions a whole nest.
TEST_P(CodeGrowthTest, StaysNearSeparateBarriersAtEveryDepth) {
  for (const auto collector : kCollectors) {
    for (int depth = 5; depth <= 40; ++depth) {
      const double coalesced = codeSize(collector, BarrierMode::Coalesced, 1000, depth);
      const double separate = codeSize(collector, BarrierMode::Separate, 1000, depth);
      EXPECT_LT(coalesced, separate * 1.5) << "depth " << depth;
      RecordProperty(fmt::format("bytes_{}_{}", static_cast<int>(collector), depth),
                     fmt::format("{:.2f}", coalesced / separate));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachTarget, CodeGrowthTest, testing::ValuesIn(builtArchitectures()),
                         [](const auto& each) {
                           return std::string(nameIn(backend::kArchitectureNames, each.param));
                         });

}  // namespace
}  // namespace weir::test
