#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr int kBarriersPerLevel = 4;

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

double codeSize(preset::Collector collector, BarrierMode mode, int barriers, int depth) {
  const auto model = preset::createModel({.collector = collector});
  Module module =
      must(parseModule(*model, deepNests(barriers, std::min(depth, barriers / kBarriersPerLevel))));
  const backend::Target& target = *must(targetFor(backend::kHostArchitecture));
  const CompileOptions options{.pipeline = {.passes = defaultPasses(mode)}};
  return static_cast<double>(
      must(generateCode(module, target, hostCpu(), options))[0].bytes.size());
}

TEST(CodeGrowthTest, StaysLinearWithTenThousandBarriersInDeepNests) {
  for (const auto collector : {preset::Collector::Shenandoah, preset::Collector::Brooks}) {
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

}  // namespace
}  // namespace weir::test
