// Calls between compiled code and C, both ways.
#include <fmt/format.h>

#include "tests/unit/execution/embedder.h"

namespace weir::test {
namespace {

class CCalls : public Embedder {};

// Floats run out of registers first, so on the stack the two classes take turns. There are enough
// integers to differ between the targets.
#define MIXED_PARAMETERS                                                                  \
  double a, double b, float c, double d, double e, double f, double g, double h, float i, \
      int32_t j, int64_t k, bool l, int64_t m, int32_t n, double o, int64_t p, int32_t q, \
      double r, int64_t s, bool t, float u, int32_t v
constexpr std::array<std::string_view, 22> kMixedTypes = {
    "f64",  "f64", "f32", "f64", "f64", "f64", "f64", "f64", "f32",  "i32", "i64",
    "bool", "i64", "i32", "f64", "i64", "i32", "f64", "i64", "bool", "f32", "i32"};
constexpr std::string_view kMixedText =
    "1 2 3 4 5 6 7 8 9 -10 11 true 13 14 15 16 -17 18 19 true 21 22";

std::string& lastMixed() {
  static std::string text;
  return text;
}

double mixed(MIXED_PARAMETERS) {
  lastMixed() = fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", a,
                            b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v);
  return 0.5;
}

std::vector<uint64_t> mixedBits() {
  std::vector<uint64_t> bits;
  for (const std::string_view type : kMixedTypes) {
    auto value = static_cast<int64_t>(bits.size() + 1);
    if (value == 10 || value == 17) value = -value;
    bits.push_back(type == "f64"    ? std::bit_cast<uint64_t>(static_cast<double>(value))
                   : type == "f32"  ? std::bit_cast<uint32_t>(static_cast<float>(value))
                   : type == "bool" ? 1
                                    : static_cast<uint64_t>(value));
  }
  return bits;
}

/// `pattern` gets each parameter's number and type.
std::string eachMixed(std::string_view pattern) {
  std::vector<std::string> parts;
  for (const std::string_view type : kMixedTypes) {
    parts.push_back(fmt::format(fmt::runtime(pattern), parts.size(), type));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string forwarding(std::string_view attribute, std::string_view call) {
  return fmt::format(
      "extern @mixed({0}) -> f64 {1}\nglobal @target: ptr\nfunc @f({2}) -> f64 {{\n"
      "%stub = address @mixed\n%target = load_global @target\n%thread = thread\n"
      "%r = {3}\nreturn %r\n}}",
      eachMixed("{1}"), attribute, eachMixed("%a{0}: {1}"),
      fmt::format(fmt::runtime(call), eachMixed("%a{0}")));
}

TEST_P(CCalls, PassEveryArgumentInEveryKindOfCall) {
  const std::array<std::pair<std::string_view, std::string_view>, 6> calls = {{
      {"", "call @mixed({})"},
      {"leaf", "call @mixed({})"},
      {"", "call_indirect.f64 %stub({})"},
      {"leaf", "call_indirect.f64 %stub({}), leaf"},
      {"", "call_indirect.f64 %target({}), leaf"},
      {"", "call_indirect.f64 %target({}), host"},
  }};
  for (const auto& [attribute, call] : calls) {
    SCOPED_TRACE(fmt::format("{} {}", attribute, call));
    const Program program = compile(forwarding(attribute, call));
    must(must(engine().symbol("mixed"))->bind(reinterpret_cast<const void*>(mixed)));
    *must(engine().symbol("target"))->storage() = reinterpret_cast<uint64_t>(mixed);
    lastMixed().clear();
    EXPECT_EQ(std::bit_cast<double>(invoke(program, "f", mixedBits()).bits), 0.5);
    EXPECT_EQ(lastMixed(), kMixedText);
  }
}

TEST_P(CCalls, KeepEveryArgumentWhileTheCalleeIsLookedUp) {
  const Program program = compile(forwarding("", "call @mixed({})"));
  engine().setHooks({.onUnbound = [&](void*, std::string_view name) {
    mixed(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, false, 0, 0, 0, 0, 0, 0, 0, false, 0, 0);
    bind(name, mixed);
  }});
  invoke(program, "f", mixedBits());
  EXPECT_EQ(lastMixed(), kMixedText);
}

TEST_P(CCalls, EntryPointsTakeEveryArgument) {
  bind("mixed", mixed);
  const Program callee = compile(forwarding("", "call @mixed({})"));
  const void* entry = must(callee.code->entryPoint(callee["f"]));
  EXPECT_EQ(must(callee.code->entryPoint(callee["f"])), entry);

  // To compiled code, an entry point is a C function like any other.
  const Program caller = compile(forwarding("", "call_indirect.f64 %target(%thread, {}), host"));
  *hold("target").storage() = reinterpret_cast<uint64_t>(entry);
  lastMixed().clear();
  EXPECT_EQ(std::bit_cast<double>(invoke(caller, "f", mixedBits()).bits), 0.5);
  EXPECT_EQ(lastMixed(), kMixedText);
  if (engine().isSimulated()) return;

  lastMixed().clear();
  EXPECT_EQ(std::bit_cast<double (*)(void*, MIXED_PARAMETERS)>(entry)(
                thread(), 1, 2, 3, 4, 5, 6, 7, 8, 9, -10, 11, true, 13, 14, 15, 16, -17, 18, 19,
                true, 21, 22),
            0.5);
  EXPECT_EQ(lastMixed(), kMixedText);
}

TEST_P(CCalls, PassTheMostArguments) {
  constexpr int kCount = 255;
  std::string parameters;
  std::string arguments;
  std::string body = "%s0 = const.i64 0\n";
  int64_t expected = 0;
  for (int i = 1; i < kCount; ++i) {
    parameters += fmt::format("{}%a{}: i64", i == 1 ? "" : ", ", i);
    arguments += fmt::format(", %a{}", i);
    body += fmt::format("%m{0} = mul %a{0}, {0}\n%s{0} = add %s{1}, %m{0}\n", i, i - 1);
    expected += int64_t{i} * (i + 1000);
  }
  const Program program =
      compile(fmt::format("global @entry: ptr\nfunc @sum({0}) -> i64 {{\n{1}return %s{2}\n}}\n"
                          "func @f({0}) -> i64 {{\n%entry = load_global @entry\n%thread = thread\n"
                          "%r = call_indirect.i64 %entry(%thread{3}), host\nreturn %r\n}}",
                          parameters, body, kCount - 1, arguments));
  *hold("entry").storage() =
      reinterpret_cast<uint64_t>(must(program.code->entryPoint(program["sum"])));
  std::vector<uint64_t> values;
  for (int i = 1; i < kCount; ++i) values.push_back(i + 1000);
  EXPECT_EQ(run(program, "f", values), std::to_string(expected));
}

// C leaves the bits above a small value unspecified.
TEST_P(CCalls, IgnoreTheUpperBitsOfResultsAndArguments) {
  const auto dirty = [] { return uint64_t{0xAAAA'AAAA'AAAA'AA00}; };
  bind("int", dirty);
  bind("flag", dirty);
  const Program program = compile(R"(
extern @int() -> i32
extern @flag() -> bool leaf
func @results() -> i64 {
  %i = call @int()
  %b = call @flag()
  %r = call @sum(%i, %b)
  return %r
}
func @sum(%i: i32, %b: bool) -> i64 noinline {
  %x = zext.i64 %i
  %y = zext.i64 %b
  %r = add %x, %y
  return %r
}
func @arguments(%entry: ptr, %dirty: i64) -> i64 {
  %thread = thread
  %r = call_indirect.i64 %entry(%thread, %dirty, %dirty), host
  return %r
})");
  EXPECT_EQ(invoke(program, "results").bits, 0xAAAA'AA00);
  const auto entry = reinterpret_cast<uint64_t>(must(program.code->entryPoint(program["sum"])));
  EXPECT_EQ(invoke(program, "arguments", {entry, dirty()}).bits, 0xAAAA'AA00);
}

// The result must not take the place of a value that is live across the call, either.
TEST_P(CCalls, LetTheCollectorMoveWhatCallersHold) {
  std::string source = "func @f() -> i64 {\n%t = thread\n%s0 = const.i64 0\n";
  constexpr int kBoxes = 14;
  for (int i = 1; i <= kBoxes; ++i) source += fmt::format("%b{0} = call @box(%t, {0})\n", i);
  source += "%nested = call @host(%t, 0)\n";
  for (int i = 1; i <= kBoxes; ++i) {
    source += fmt::format("%v{0} = load Box.value %b{0}\n%s{0} = add %s{1}, %v{0}\n", i, i - 1);
  }
  const Program program =
      compile(source + fmt::format("%r = add %s{}, %nested\nreturn %r\n}}", kBoxes));
  int depth = 0;
  onHost = [&](int64_t) {
    return ++depth < 3 ? static_cast<int64_t>(invoke(program, "f").bits) : 0;
  };
  EXPECT_EQ(run(program, "f"), std::to_string(3 * kBoxes * (kBoxes + 1) / 2));
}

TEST_P(CCalls, CallCompiledCodeThroughItsAddress) {
  const Program program = compile(R"(
func @double(%b: ref) -> i64 {
  %t = thread
  call @collect(%t)
  %v = load Box.value %b
  %r = add %v, %v
  return %r
}
func @negate(%b: ref) -> i64 {
  %v = load Box.value %b
  %r = neg %v
  return %r
}
func @f(%which: bool, %b: ref) -> i64 {
  %first = address @double
  %second = address @negate
  %target = select %which, %first, %second
  %r = call_indirect.i64 %target(%b)
  %v = load Box.value %b
  %sum = add %r, %v
  return %sum
})");
  EXPECT_EQ(run(program, "f", {1, box(7)}), "21");
  EXPECT_EQ(run(program, "f", {0, box(7)}), "0");
}

TEST_P(CCalls, WalkFramesThroughNestedEntries) {
  const Program program = compile(R"(
func @outer(%x: i64) -> i64 {
  %r = call @inner(%x)
  return %r
}
func @inner(%x: i64) -> i64 noinline {
  %t = thread
  %r = call @host(%t, %x)
  return %r
}
func @polls() {
  gc.call poll()
  return
})");
  std::vector<std::string> frames;
  onHost = [&](int64_t x) {
    return static_cast<int64_t>(
        invoke(program, x == 0 ? "polls" : "inner", std::vector<uint64_t>(x, 0)).bits);
  };
  onPoll = [&] {
    frames = backtrace();
    int visited = 0;
    engine().walkFrames(thread(), [&](const CodePosition& frame) {
      const std::optional<CodePosition> position = engine().positionAt(frame.address);
      EXPECT_TRUE(position && position->function == frame.function && position->line == frame.line);
      EXPECT_FALSE(engine().positionAt(frame.address - 1));
      return ++visited < 3;
    });
    EXPECT_EQ(visited, 3);
  };
  invoke(program, "outer", {1});
  EXPECT_THAT(frames, testing::ElementsAre("polls:12", "inner:8", "inner:8", "outer:3"));
  EXPECT_THAT(backtrace(), testing::IsEmpty());
  EXPECT_FALSE(engine().positionAt(reinterpret_cast<uintptr_t>(mixed)));
}

INSTANTIATE_TEST_SUITE_P(, CCalls, testing::ValuesIn(allSettings()));

}  // namespace
}  // namespace weir::test
