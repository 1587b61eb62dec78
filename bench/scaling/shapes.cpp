#include "bench/scaling/shapes.h"

#include <array>

#include <fmt/format.h>

namespace weir::bench {
namespace {

constexpr std::string_view kHead = R"(struct S { n: i64, a: ref, b: ref }
func @effect(%x: i64) -> i64 noinline {
  %s = new S
  store S.n %s, %x
  return %x
}
func @f(%s: ref, %array: ref, %n: i32, %v0: i64) -> i64 {
entry:
)";

/// `unit` for 1 up to `count`, or down to 1: {0} stands for the number, and {1} for the one before.
std::string repeat(size_t count, fmt::format_string<size_t, size_t> unit, bool descends = false) {
  std::string text;
  for (size_t step = 0; step < count; ++step) {
    const size_t number = descends ? count - step : step + 1;
    fmt::format_to(std::back_inserter(text), unit, size_t{number}, number - 1);
  }
  return text;
}

std::string function(std::string_view body, size_t result) {
  return fmt::format("{}{}return %v{}\n}}\n", kHead, body, result);
}

/// Uses %x1 and so on, all at the end.
std::string sumOf(size_t count) { return repeat(count, "%v{0} = xor %v{1}, %x{0}\n"); }

std::string oneBlock(size_t count) {
  return function(repeat(count, R"(%i{0} = trunc.i32 %v{1}
%x{0} = load_elem.i64 %array, %i{0}
%y{0} = mul %x{0}, {0}
store S.n %s, %y{0}
%v{0} = xor %y{0}, %v{1}
)"),
                  count);
}

std::string barriers(size_t count) {
  return function("%r0 = load S.a %s\n" + repeat(count, R"(%r{0} = load S.a %r{1}
%x{0} = load S.n %r{0}
%v{0} = add %v{1}, %x{0}
store S.n %r{1}, %v{0}
store S.b %r{0}, %r{1}
)"),
                  count);
}

std::string manyBlocks(size_t count) {
  return function(repeat(count, R"(%c{0} = cmp.lt %v{1}, {0}
branch %c{0}, then{0}, join{0}(%v{1})
then{0}:
%x{0} = load_elem.i64 %array, {0}
store S.n %s, %x{0}
jump join{0}(%x{0})
join{0}(%v{0}: i64):
)"),
                  count);
}

// Every counter is live throughout the loops inside its own.
std::string deepLoops(size_t count) {
  return function(
      repeat(count, "jump loop{0}(0)\nloop{0}(%i{0}: i32):\nstore_elem.i32 %array, %i{0}, {0}\n") +
          repeat(count, R"(%next{0} = add %i{0}, 1
%more{0} = cmp.lt %next{0}, %n
branch %more{0}, loop{0}(%next{0}), after{0}
after{0}:
)",
                 true),
      0);
}

std::string deepBranches(size_t count) {
  return function(repeat(count, R"(%x{0} = load_elem.i64 %array, {0}
%c{0} = cmp.lt %x{0}, %v0
branch %c{0}, then{0}, join{0}
then{0}:
)") + repeat(count, "store S.n %s, %x{0}\njump join{0}\njoin{0}:\n", true),
                  0);
}

std::string manyEdges(size_t count) {
  return function(repeat(count, R"(%x{0} = load_elem.i64 %array, {0}
%c{0} = cmp.eq %x{0}, %v0
branch %c{0}, found({0}, %x{0}), next{0}
next{0}:
)") + "jump found(0, 0)\nfound(%k: i64, %x: i64):\n%v1 = add %k, %x\n",
                  1);
}

std::string manyPhis(size_t count) {
  return function(repeat(count, "%first{0} = load_elem.i64 %array, {0}\n") + "jump loop(0" +
                      repeat(count, ", %first{0}") + ")\nloop(%i: i32" +
                      repeat(count, ", %x{0}: i64") + "):\n%x0 = load S.n %s\n" +
                      repeat(count, "%y{0} = add %x{0}, %x{1}\n") +
                      "%next = add %i, 1\n%more = cmp.lt %next, %n\nbranch %more, loop(%next" +
                      repeat(count, ", %y{0}") + "), done\ndone:\n" + sumOf(count),
                  count);
}

std::string manyFunctions(size_t count) {
  return function("", 0) + "func @g0(%s: ref, %x: i64) -> i64 {\nreturn %x\n}\n" +
         repeat(count, R"(func @g{0}(%s: ref, %x: i64) -> i64 {{
%small = cmp.lt %x, {0}
branch %small, done, more
done:
return %x
more:
%next = load S.a %s
%n = load S.n %next
%y = xor %n, %x
%z = call @g{1}(%next, %y)
store S.n %s, %z
%sum = add %z, %x
return %sum
}}
)");
}

std::string sparseSwitch(size_t count) {
  return function(
      "switch %v0, done(0), [0: done(1)" + repeat(count, ", {0}000: case{0}") + "]\n" +
          repeat(count,
                 "case{0}:\n%x{0} = load S.n %s\n%y{0} = mul %x{0}, {0}\njump done(%y{0})\n") +
          "done(%v1: i64):\n",
      1);
}

std::string dispatchLoop(size_t count) {
  return function(R"(jump loop(0, %v0)
loop(%pc: i32, %v1: i64):
%code = load_elem.i32 %array, %pc
%next = add %pc, 1
switch %code, done, [0: done)" +
                      repeat(count, ", {0}: case{0}") + "]\n" + repeat(count, R"(case{0}:
%r{0} = load S.a %s
%x{0} = load S.n %r{0}
%y{0} = mul %x{0}, {0}
%z{0} = xor %y{0}, %v1
jump loop(%next, %z{0})
)") + "done:\n",
                  1);
}

std::string loopsInARow(size_t count) {
  return function(repeat(count, R"(jump loop{0}(0, 0)
loop{0}(%i{0}: i32, %sum{0}: i64):
%e{0} = load_elem.i64 %array, %i{0}
%x{0} = add %sum{0}, %e{0}
%next{0} = add %i{0}, 1
%more{0} = cmp.lt %next{0}, %n
branch %more{0}, loop{0}(%next{0}, %x{0}), after{0}
after{0}:
)") + repeat(count, "store_elem.i64 %array, {0}, %x{0}\n"),
                  0);
}

std::string valuesAcrossCalls(size_t count) {
  return function(repeat(count, "%x{0} = call @effect({0})\n") +
                      repeat(count, "store_elem.i64 %array, {0}, %x{0}\n"),
                  0);
}

// Its stack maps are quadratic, so from some size on it is refused.
std::string liveReferences(size_t count) {
  return function(repeat(count, "%r{0} = new S\nstore S.n %r{0}, %v0\n") +
                      repeat(count, "xchg S.n %r{0}, %v0\nstore S.a %r{0}, %s\n"),
                  0);
}

constexpr std::array kShapes = {
    Shape{"one-block", oneBlock, 5},
    Shape{"barriers", barriers, 5},
    Shape{"many-blocks", manyBlocks, 5},
    Shape{"deep-loops", deepLoops, 5},
    Shape{"deep-branches", deepBranches, 5},
    Shape{"many-edges", manyEdges, 3},
    Shape{"many-phis", manyPhis, 3},
    Shape{"many-functions", manyFunctions, 10},
    Shape{"sparse-switch", sparseSwitch, 3},
    Shape{"dispatch-loop", dispatchLoop, 5},
    Shape{"loops-in-a-row", loopsInARow, 7},
    Shape{"across-calls", valuesAcrossCalls, 2},
    Shape{"live-references", liveReferences, 4},
};

}  // namespace

std::span<const Shape> allShapes() { return kShapes; }

}  // namespace weir::bench
