// Every shape of loop that becomes a fill must leave what the loop would, even when it traps.
#include <cstddef>
#include <limits>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "ir/graph/evaluate.h"
#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "tests/unit/fill/stub_runner.h"

namespace weir {
namespace {

constexpr int32_t kLength = 6;
constexpr int32_t kValue = 7;
constexpr int32_t kMost = std::numeric_limits<int32_t>::max();
constexpr int32_t kLeast = std::numeric_limits<int32_t>::min();
constexpr uint32_t kLineOfStore = 12;

struct Shape {
  Condition condition;
  int32_t step;
  bool testsFirst;
  bool hasOffset;  // Whether the index is the counter plus a parameter.

  /// A loop that may never end is left alone, unless its index is sure to end it.
  bool becomesFill() const {
    return (condition != Condition::Le && condition != Condition::Ge) || (testsFirst && !hasOffset);
  }

  std::string text() const {
    const std::string_view test = nameIn(kConditionNames, condition);
    return fmt::format(R"(
func @f(%array: ref, %start: i32, %limit: i32, %offset: i32) -> i32 {{
entry:
  jump loop(%start)
loop(%i: i32):
  %next = add %i, {}
  %more = cmp.{} {}, %limit
  {}
body:
  %index = add %i, {}

  store_elem.i32 %array, %index, {}
  {}
done(%last: i32):
  return %last
}})",
                       step, test, testsFirst ? "%i" : "%next",
                       testsFirst ? "branch %more, body, done(%i)" : "jump body",
                       hasOffset ? "%offset" : "0", kValue,
                       testsFirst ? "jump loop(%next)" : "branch %more, loop(%next), done(%next)");
  }
};

struct Array {
  uint64_t header = 0;
  uint64_t length = kLength;
  std::array<int32_t, kLength + 2> elements{};
};
static_assert(offsetof(Array, length) == preset::kArrayLengthOffset);
static_assert(offsetof(Array, elements) == preset::kArrayDataOffset);

int32_t wrappingSum(int32_t a, int32_t b) { return static_cast<int32_t>(int64_t{a} + b); }

Outcome runLoop(const Shape& shape, Array* array, int32_t i, int32_t limit, int32_t offset) {
  for (bool isFirst = true;; isFirst = false, i = wrappingSum(i, shape.step)) {
    if ((shape.testsFirst || !isFirst) && !holds(shape.condition, Type::I32, i, limit)) {
      return {static_cast<uint32_t>(i), std::nullopt};
    }
    const int32_t index = wrappingSum(i, shape.hasOffset ? offset : 0);
    if (array == nullptr) return {0, Trap{TrapKind::Null, kLineOfStore}};
    if (index < 0 || index >= kLength) return {0, Trap{TrapKind::Bounds, kLineOfStore}};
    array->elements[index] = kValue;
  }
}

std::string describe(const Outcome& outcome, const Array& array) {
  return fmt::format(
      "{} [{}]",
      outcome.trap
          ? fmt::format("{} on line {}", nameIn(kTrapNames, outcome.trap->kind), outcome.trap->line)
          : fmt::to_string(outcome.bits),
      fmt::join(array.elements, " "));
}

void checkAllBounds(const Shape& shape, const CompiledModule& code, bool isNull) {
  constexpr std::array kNumbers = {kLeast, kLeast + 2, -2, -1, 0, 1, 3, 5, 6, 7, kMost - 2, kMost};
  preset::Thread thread;
  for (const int32_t start : kNumbers) {
    for (const int32_t limit : kNumbers) {
      for (const int32_t offset : {0, 2, -1, kLeast + 4}) {
        Array expected;
        Array actual;
        const Outcome wanted = runLoop(shape, isNull ? nullptr : &expected, start, limit, offset);
        const std::array<uint64_t, 4> arguments = {
            isNull ? 0 : reinterpret_cast<uint64_t>(&actual), static_cast<uint32_t>(start),
            static_cast<uint32_t>(limit), static_cast<uint32_t>(offset)};
        const Outcome outcome = code.invoke(&thread, FunctionId{0}, arguments);
        ASSERT_EQ(describe(outcome, actual), describe(wanted, expected))
            << "from " << start << " to " << limit << ", offset " << offset;
      }
    }
  }
}

void checkShape(const Shape& shape) {
  SCOPED_TRACE(shape.text());
  const auto model = preset::createModel({.refs = {.mode = RefMode::Wide}});
  const std::unique_ptr<Engine> engine = engineWithoutRuntime(*model, hostCpu());
  Module module = parseModule(*model, shape.text()).value();
  const auto code = engine->compile(module, {.pipeline = {.verify = true}});
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_EQ(printModule(module).find("store_raw.i32") == std::string::npos, shape.becomesFill());
  checkAllBounds(shape, **code, false);
  checkAllBounds(shape, **code, true);
}

TEST(FillLoop, LeavesWhatTheLoopWould) {
  using enum Condition;
  constexpr std::array<std::pair<Condition, int32_t>, 7> kTests = {
      {{Lt, 1}, {Le, 1}, {Ult, 1}, {Ne, 1}, {Gt, -1}, {Ge, -1}, {Ne, -1}}};
  for (const auto& [condition, step] : kTests) {
    for (const bool testsFirst : {true, false}) {
      for (const bool hasOffset : {false, true})
        checkShape({condition, step, testsFirst, hasOffset});
    }
  }
}

}  // namespace
}  // namespace weir
