#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr int kDepth = 25;
constexpr int kBarriersPerLevel = 4;

/// Loop nests in a row, with two reference loads and two stores at each level.
std::string deepNests(int barriers) {
  std::string text = "struct S { a: ref, b: ref, n: i32 }\nfunc @f(%s: ref) {\nentry:\n";
  for (int nest = 0; nest < barriers / (kDepth * kBarriersPerLevel); ++nest) {
    for (int level = 0; level < kDepth; ++level) {
      text += fmt::format(R"(  jump loop{0}_{1}
loop{0}_{1}:
  %x{0}_{1} = load S.a %s
  %y{0}_{1} = load S.b %x{0}_{1}
  store S.a %y{0}_{1}, %s
  store S.b %s, %y{0}_{1}
)",
                          nest, level);
    }
    for (int level = kDepth; level-- > 0;) {
      text += fmt::format(R"(  %n{0}_{1} = load S.n %s
  %more{0}_{1} = cmp.gt %n{0}_{1}, {1}
  branch %more{0}_{1}, loop{0}_{1}, after{0}_{1}
after{0}_{1}:
)",
                          nest, level);
    }
  }
  return text + "  return\n}\n";
}

double codeSize(preset::Collector collector, BarrierMode mode, int barriers) {
  const auto model = preset::createModel({.collector = collector});
  Module module = must(parseModule(*model, deepNests(barriers)));
  const backend::Target& target = *must(targetFor(backend::kHostArchitecture));
  const CompileOptions options{.pipeline = {.passes = defaultPasses(mode)}};
  return static_cast<double>(
      must(generateCode(module, target, hostCpu(), options))[0].bytes.size());
}

TEST(CodeGrowthTest, StaysLinearWithTenThousandBarriersInDeepNests) {
  for (const auto collector : {preset::Collector::Shenandoah, preset::Collector::Brooks}) {
    const double small = codeSize(collector, BarrierMode::Coalesced, 1000);
    const double large = codeSize(collector, BarrierMode::Coalesced, 10000);
    const double separate = codeSize(collector, BarrierMode::Separate, 10000);
    EXPECT_LT(large, small * 10.5);
    EXPECT_LT(large, separate * 1.5);
    RecordProperty(fmt::format("bytes{}", static_cast<int>(collector)),
                   fmt::format("{} {} {}", small, large, separate));
  }
}

}  // namespace
}  // namespace weir::test
