// More values than there are registers, of every type, across every kind of safepoint.
#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/unit/support/mappable.h"
#include "tests/unit/support/session.h"

namespace weir::test {
namespace {

constexpr std::array<std::string_view, 6> kTypes = {"ref", "i32", "f64", "narrow", "i64", "f32"};

std::string_view typeAt(size_t index) { return kTypes[index % kTypes.size()]; }

constexpr std::string_view kHelpers = R"(
struct Box { value: i64 }
func @box(%value: i64) -> ref noinline {
  %box = new Box
  store Box.value %box, %value
  return %box
}
)";

/// Lines that define `%name`, of the type at `index`, to stand for the i64 `number`.
std::string pack(size_t index, std::string_view name, std::string_view number) {
  const std::string_view type = typeAt(index);
  if (type == "ref") return fmt::format("%{} = call @box({})\n", name, number);
  if (type == "narrow") {
    return fmt::format("%{0}.box = call @box({1})\n%{0} = encode %{0}.box\n", name, number);
  }
  if (type == "i64") return fmt::format("%{} = add {}, 0\n", name, number);
  return fmt::format("%{} = {}.{} {}\n", name, type == "i32" ? "trunc" : "convert", type, number);
}

/// Lines that define `%name.n` as the i64 that `%name` stands for.
std::string unpack(size_t index, std::string_view name) {
  const std::string_view type = typeAt(index);
  if (type == "ref") return fmt::format("%{0}.n = load Box.value %{0}\n", name);
  if (type == "narrow") {
    return fmt::format("%{0}.r = decode %{0}\n%{0}.n = load Box.value %{0}.r\n", name);
  }
  if (type == "i64") return fmt::format("%{0}.n = add %{0}, 0\n", name);
  return fmt::format("%{0}.n = {1}.i64 %{0}\n", name, type == "i32" ? "sext" : "convert");
}

/// Lines that define `%prefix0` and so on as `%seed` plus their index.
std::string packAll(size_t count, std::string_view prefix) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    text += fmt::format("%{}{}.in = add %seed, {}\n", prefix, i, i);
    text += pack(i, fmt::format("{}{}", prefix, i), fmt::format("%{}{}.in", prefix, i));
  }
  return text;
}

/// Lines that define `%prefix.hash` from `%prefix0` and so on, as hashOf does.
std::string hashAll(size_t count, std::string_view prefix) {
  std::string text = fmt::format("%{}.h0 = const.i64 0\n", prefix);
  for (size_t i = 0; i < count; ++i) {
    text += unpack(i, fmt::format("{}{}", prefix, i));
    text += fmt::format("%{0}.m{1} = mul %{0}.h{1}, 31\n%{0}.h{2} = add %{0}.m{1}, %{0}{1}.n\n",
                        prefix, i, i + 1);
  }
  return text + fmt::format("%{0}.hash = add %{0}.h{1}, 0\n", prefix, count);
}

uint64_t hashOf(size_t count, uint64_t seed, size_t rotation = 0) {
  uint64_t hash = 0;
  for (size_t i = 0; i < count; ++i) hash = (hash * 31) + seed + ((i + rotation) % count);
  return hash;
}

/// `%prefix0, ...`, starting at `rotation`, with types if `typed`.
std::string listOf(size_t count, std::string_view prefix, bool typed, size_t rotation = 0) {
  std::vector<std::string> items;
  for (size_t i = 0; i < count; ++i) {
    items.push_back(fmt::format("%{}{}", prefix, (i + rotation) % count));
    if (typed) items.back() += fmt::format(": {}", typeAt(i));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

void expectEverywhere(const std::string& source, uint64_t expected) {
  Configuration based;
  based.runtime.refMode = RefMode::Based;
  for (const Configuration& configuration :
       underStress(inEachForm(withEachCollector({{}, based})))) {
    ASSERT_EQ(Session(std::string(kHelpers) + source, configuration).call("main", {"100"}),
              fmt::to_string(static_cast<int64_t>(expected)))
        << configuration.describe() << "\n"
        << source;
  }
}

// The callee reaches safepoints with its stack arguments live, and passes them on in a new order.
// The caller uses its own copies afterwards.
TEST(LiveValues, ManyArgumentsSurviveSafepointsInCallerAndCallee) {
  for (const size_t count : {6, 12, 42}) {
    const size_t rotation = kTypes.size();
    const std::string source = fmt::format(
        "func @last({}) -> i64 noinline {{\nsafepoint\n%junk = new Box\n{}return %p.hash\n}}\n"
        "func @middle({}) -> i64 noinline {{\nsafepoint\n%r = call @last({})\nreturn %r\n}}\n"
        "func @main(%seed: i64) -> i64 {{\n{}%r = call @middle({})\n{}"
        "%sum = add %r, %v.hash\nreturn %sum\n}}\n",
        listOf(count, "p", true), hashAll(count, "p"), listOf(count, "p", true),
        listOf(count, "p", false, rotation), packAll(count, "v"), listOf(count, "v", false),
        hashAll(count, "v"));
    expectEverywhere(source, hashOf(count, 100, rotation) + hashOf(count, 100));
  }
}

TEST(LiveValues, TheHostPassesManyArgumentsOfMixedTypes) {
  constexpr size_t kCount = 36;
  std::string body = "%h0 = const.i64 0\n";
  std::vector<std::string> arguments;
  int64_t expected = 0;
  for (size_t i = 0; i < kCount; ++i) {
    const bool isNumber = typeAt(i) != "ref" && typeAt(i) != "narrow";
    const int64_t number = isNumber ? -static_cast<int64_t>(i) : 0;
    arguments.push_back(isNumber ? fmt::to_string(number) : "null");
    body += isNumber ? unpack(i, fmt::format("p{}", i))
                     : fmt::format("%set{0} = cmp.ne %p{0}, null\n%p{0}.n = zext.i64 %set{0}\n", i);
    body += fmt::format("%m{0} = mul %h{0}, 3\n%h{1} = add %m{0}, %p{0}.n\n", i, i + 1);
    expected = (expected * 3) + number;
  }
  const std::string source = fmt::format("func @main({}) -> i64 {{\n{}return %h{}\n}}\n",
                                         listOf(kCount, "p", true), body, kCount);
  for (const Configuration& configuration : inEachForm({{}})) {
    EXPECT_EQ(Session(source, configuration).call("main", arguments), fmt::to_string(expected))
        << configuration.describe();
  }
}

// Every value moves to another phi on each trip, which also makes cycles of parallel moves.
TEST(LiveValues, RotateThroughALoopWithEachKindOfSafepoint) {
  constexpr size_t kTrips = 23;
  for (const size_t count : {12, 60}) {
    for (const char* work : {
             "",
             "%junk = call @box(%seed)\n",
             "%junk = new Box\n%array = new_array.ref %i\nfill.ref %array, 0, %i, %p0\n",
             "%seen = load Box.value %p0\nstore Box.value %p0, %seen\n%left = rem %p2, 3.0\n"
             "%array = new_array.f64 1\nstore_elem.f64 %array, 0, %left\n",
         }) {
      const std::string source = fmt::format(
          "func @main(%seed: i64) -> i64 {{\n{}jump loop(0, {})\n"
          "loop(%i: i32, {}):\n%more = cmp.lt %i, {}\nbranch %more, body, done\n"
          "body:\n{}%next = add %i, 1\njump loop(%next, {})\n"
          "done:\n{}return %p.hash\n}}\n",
          packAll(count, "v"), listOf(count, "v", false), listOf(count, "p", true), kTrips, work,
          listOf(count, "p", false, kTypes.size()), hashAll(count, "p"));
      expectEverywhere(source, hashOf(count, 100, kTrips * kTypes.size()));
    }
  }
}

// Slots lie beyond the reach of any offset that an AArch64 instruction can hold.
TEST(LiveValues, SurviveInFramesOfManyPages) {
  constexpr size_t kCount = 4200;
  constexpr size_t kParameters = 252;  // Near their limit, and whole rounds of the 42 values.
  const size_t rotation = kTypes.size();
  // Few distinct values and few safepoints, or the stack maps alone would be huge.
  std::vector<std::string> arguments;
  std::vector<std::string> initial;
  uint64_t expected = 0;
  for (size_t i = 0; i < kCount; ++i) {
    if (i < kParameters) arguments.push_back(fmt::format("%v{}", i % 42));
    initial.push_back(fmt::format("%a{}", i % kParameters));
    expected = (expected * 31) + 100 + ((i + (2 * rotation)) % 42);
  }
  const std::string source = fmt::format(
      "{}func @rotate({}) -> i64 noinline {{\njump loop(0, {})\n"
      "loop(%i: i32, {}):\nsafepoint\n%next = add %i, 1\n%more = cmp.lt %i, 2\n"
      "branch %more, loop(%next, {}), done\ndone:\n{}return %p.hash\n}}\n"
      "func @main(%seed: i64) -> i64 {{\n{}%r = call @rotate({})\nreturn %r\n}}\n",
      kHelpers, listOf(kParameters, "a", true), fmt::join(initial, ", "), listOf(kCount, "p", true),
      listOf(kCount, "p", false, rotation), hashAll(kCount, "p"), packAll(42, "v"),
      fmt::join(arguments, ", "));
  for (const backend::Architecture architecture : runnableArchitectures()) {
    Configuration configuration{.cpu = defaultCpu(architecture)};
    configuration.runtime.refMode = mappable(RefMode::Shifted);
    configuration.runtime.stress = true;
    EXPECT_EQ(Session(source, configuration).call("main", {"100"}),
              fmt::to_string(static_cast<int64_t>(expected)))
        << configuration.describe();
  }
}

}  // namespace
}  // namespace weir::test
