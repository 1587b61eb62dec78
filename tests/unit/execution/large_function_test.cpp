// Functions large enough for the compiler to change its methods, or to refuse.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "passes/regalloc/liveness.h"
#include "tests/unit/execution/operations.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

/// `unit` for 1 up to `count`: {0} stands for the number, and {1} for the one before.
std::string repeat(int count, std::string_view unit) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format(fmt::runtime(unit), i, i - 1);
  return text;
}

/// A loop whose many phis take each other's values, and whose body has many blocks. Each defines an
/// integer that is used at the body's end, and one of them calls.
std::string rotatingValues(int count) {
  return "struct S { n: i64 }\nfunc @twice(%x: i64) -> i64 noinline {\n%s = new S\nstore S.n %s, "
         "%x\n%y = add %x, %x\nreturn %y\n}\n"
         "func @f(%n: i32) -> i64 {\n%s = new S\njump loop(0, 0.5, 1" +
         repeat(count, ", {0}") + ")\nloop(%i: i32, %real: f64, %p0: i64" +
         repeat(count, ", %p{0}: i64") + "):\n%x0 = call @twice(%p0)\n" +
         repeat(count, R"(%bit{0} = and %x{1}, 4
%c{0} = cmp.eq %bit{0}, 0
%t{0} = add %x{1}, %p{0}
branch %c{0}, then{0}, join{0}(%t{0})
then{0}:
%old{0} = xchg S.n %s, %t{0}
jump join{0}(%old{0})
join{0}(%x{0}: i64):
)") + "%sum0 = convert.i64 %real\n" +
         repeat(count, "%sum{0} = xor %sum{1}, %x{0}\n") +
         fmt::format(
             "%scaled = mul %real, 3.0\n%next = add %i, 1\n%more = cmp.lt %next, %n\nbranch %more, "
             "loop(%next, %scaled, %p{0}, %sum{0}",
             count) +
         repeat(count - 1, ", %p{0}") +
         fmt::format("), done\ndone:\n%r = add %sum{}, %p1\nreturn %r\n}}\n", count);
}

bool hasResidents(const std::string& source) {
  const auto model = preset::createModel({.collector = preset::Collector::None});
  Module module = must(parseModule(*model, source));
  must(runPipeline(module, {}, Stage::Expanded));
  const Function& function = module[module.findFunction("f").value_or(FunctionId{})];
  const Cfg cfg(function);
  const backend::Target& target = *must(targetFor(backend::kHostArchitecture));
  return regalloc::Liveness(target.select(module, function, cfg, Schedule(function, cfg), {}))
      .hasResidents;
}

void expectSameAsInterpreted(const std::string& source) {
  const std::string expected = Session(source, plain(Form::Source)).call("f", {"9"});
  ASSERT_THAT(expected, testing::MatchesRegex("-?[0-9]+"));
  for (Configuration configuration : onEachTarget()) {
    configuration.fewRegisters = configuration.cpu != hostCpu();
    EXPECT_EQ(Session(source, configuration).call("f", {"9"}), expected)
        << configuration.describe();
  }
}

TEST(LargeFunctions, KeepLongLivedValuesInSlots) {
  EXPECT_FALSE(hasResidents(rotatingValues(300)));
  ASSERT_TRUE(hasResidents(rotatingValues(700)));
  expectSameAsInterpreted(rotatingValues(700));
}

// Each loop is copied, and the search for the copy that reaches the end climbs over the others.
TEST(LargeFunctions, FindTheResultsOfCopiedLoopsFromFarAway) {
  constexpr int kLoops = 120;
  expectSameAsInterpreted("func @f(%n: i32) -> i64 {\n%a = new_array.i64 %n\n" +
                          repeat(kLoops, R"(jump loop{0}(0, {0})
loop{0}(%i{0}: i32, %sum{0}: i64):
%x{0} = load_elem.i64 %a, %i{0}
store_elem.i64 %a, %i{0}, %sum{0}
%y{0} = add %x{0}, {0}
%next{0} = add %i{0}, 1
%more{0} = cmp.lt %next{0}, %n
%stop{0} = cmp.eq %y{0}, 77
branch %stop{0}, after{0}, latch{0}
latch{0}:
branch %more{0}, loop{0}(%next{0}, %y{0}), after{0}
after{0}:
)") + "%r0 = const.i64 0\n" +
                          repeat(kLoops, "%m{0} = mul %r{1}, 31\n%r{0} = add %m{0}, %y{0}\n") +
                          fmt::format("return %r{}\n}}\n", kLoops));
}

TEST(LargeFunctions, AreRefusedByTheAllocatorsCheckerBeforeItRunsOutOfMemory) {
  EXPECT_THAT([] { Session(rotatingValues(4000), plain(Form::Native)); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("is too large to verify")));
}

// An atomic access keeps an object from being replaced by its fields.
absl::Status compileWithLiveReferences(int count) {
  const auto model = preset::createModel({});
  Module module =
      must(parseModule(*model, "struct S { n: i64 }\nfunc @many() {\n" +
                                   repeat(count, "%r{0} = new S\nstore S.n %r{0}, 1\n") +
                                   repeat(count, "xchg S.n %r{0}, 1\n") + "return\n}\n"));
  return generateCode(module, *must(targetFor(backend::kHostArchitecture)), hostCpu(), {}).status();
}

TEST(LargeFunctions, AreRefusedIfTheirStackMapsWouldBeHuge) {
  EXPECT_TRUE(compileWithLiveReferences(1000).ok());
  const absl::Status status = compileWithLiveReferences(10000);
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(std::string(status.message()),
              testing::HasSubstr("@many (line 2) keeps too many references live"));
}

}  // namespace
}  // namespace weir::test
