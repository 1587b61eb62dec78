// Exceptions, traps that become exceptions, and side exits.
#include <fmt/format.h>

#include "jit/installed_code.h"
#include "tests/unit/execution/embedder.h"

namespace weir::test {
namespace {

using testing::ElementsAre;

class Unwinding : public Embedder {
 protected:
  /// Each trap becomes a box of 1000 times its kind, plus its line.
  void convertTraps() {
    engine().setHooks({.onTrap = [this](void*, Trap trap) {
      frames = backtrace();
      collect();
      return box((1000 * static_cast<int64_t>(trap.kind)) + trap.line);
    }});
  }
  static std::string caught(TrapKind kind, int line) {
    return std::to_string((1000 * static_cast<int64_t>(kind)) + line);
  }

  std::vector<std::string> frames;
};

/// A function that holds boxes and floats in every kind of place while it runs `call`, which sets
/// %r. It gives %r, if they are all still right.
std::string holding(std::string_view name, int seed, std::string_view call) {
  constexpr int kCount = 10;
  std::string text = fmt::format("func @{}(%x: i64) -> i64 noinline {{\n%t = thread\n", name);
  for (int i = 1; i <= kCount; ++i) {
    text += fmt::format(
        "%b{0} = call @box(%t, {1})\n%w{0} = load Box.value %b{0}\n%f{0} = convert.f64 %w{0}\n"
        "store_global @sink, %f{0}\n",
        i, seed + i);
  }
  text += fmt::format("{}\n%s0 = add %r, 0\n", call);
  for (int i = 1; i <= kCount; ++i) {
    text += fmt::format(
        "%v{0} = load Box.value %b{0}\n%y{0} = convert.f64 %v{0}\n%d{0} = sub %y{0}, %f{0}\n"
        "%e{0} = convert.i64 %d{0}\n%s{0} = add %s{1}, %e{0}\n",
        i, i - 1);
  }
  return text + fmt::format("return %s{}\n}}\n", kCount);
}

/// `source` defines @callee(i64) -> i64. @main calls it through a frame that does not catch, and
/// gives its result or the value of its exception.
std::string catching(std::string_view source) {
  return fmt::format("{}\nglobal @sink: f64\n{}{}", source,
                     holding("middle", 200, "%r = call @callee(%x)"), holding("main", 100, R"(
%result = call @middle(%x), catch handler
jump done(%result)
handler(%exception: ref):
call @collect(%t)
%thrown = load Box.value %exception
jump done(%thrown)
done(%r: i64):)"));
}

TEST_P(Unwinding, ThrowsToTheNearestCatch) {
  const Program program = compile(catching(R"(
func @callee(%x: i64) -> i64 noinline {
  %t = thread
  %negative = cmp.lt %x, 0
  branch %negative, fail, fine
fail:
  %e = call @box(%t, %x)
  throw %e
fine:
  return %x
})"));
  EXPECT_EQ(run(program, "main", {static_cast<uint64_t>(-5)}), "-5");
  EXPECT_EQ(run(program, "main", {6}), "6");
  EXPECT_EQ(run(program, "middle", {static_cast<uint64_t>(-7)}), "exception -7, line 8");
  EXPECT_EQ(anchor().exception, 0U);
}

TEST_P(Unwinding, GivesACatchingCallZeroAndPassesThroughLeaves) {
  const Program program = compile(R"(
func @thrower(%e: ref) -> f64 noinline {
  throw %e
}
func @leaf(%e: ref) -> f64 noinline {
  %r = call @thrower(%e)
  %s = add %r, 1.0
  return %s
}
func @main(%e: ref, %x: f64) -> f64 {
  %r = call @leaf(%e), catches
  %ignored = caught
  return %r
})");
  EXPECT_EQ(run(program, "main", {box(1), std::bit_cast<uint64_t>(2.5)}), "0");
  EXPECT_EQ(run(program, "main", {0, 0}), "null, line 3");
}

TEST_P(Unwinding, LetsCThrowAndKeepsTheExceptionAlive) {
  const Program program = compile(catching(R"(
func @callee(%x: i64) -> i64 noinline {
  %t = thread
  %r = call @host(%t, %x)
  return %r
})"));
  onHost = [&](int64_t x) {
    anchor().exception = box(x + 1);
    collect();
    return -1;
  };
  EXPECT_EQ(run(program, "main", {41}), "42");
  EXPECT_EQ(run(program, "callee", {41}), "exception 42, line 4");
}

TEST_P(Unwinding, StopsAtTheHostsEntry) {
  const Program program = compile(catching(R"(
func @callee(%x: i64) -> i64 noinline {
  %t = thread
  %r = call @host(%t, %x)
  return %r
}
func @thrower(%e: ref) {
  throw %e
})"));
  onHost = [&](int64_t) {
    EXPECT_EQ(run(program, "thrower", {box(3)}), "exception 3, line 8");
    return 77;
  };
  EXPECT_EQ(run(program, "main", {0}), "77");
}

TEST_P(Unwinding, ReportsThroughEntryPoints) {
  const Program program = compile(catching(R"(
func @fails(%x: i64) -> i64 noinline {
  %t = thread
  %quotient = div 100, %x
  %negative = cmp.lt %x, 0
  branch %negative, fail, fine
fail:
  %e = call @box(%t, %quotient)
  throw %e
fine:
  return %quotient
}
global @entry: ptr
func @callee(%x: i64) -> i64 noinline {
  %t = thread
  %entry = load_global @entry
  %r = call_indirect.i64 %entry(%t, %x), host
  return %r
})"));
  const void* entry = must(program.code->entryPoint(program["fails"]));
  *hold("entry").storage() = reinterpret_cast<uint64_t>(entry);
  // An exception goes on from the C function's caller, but a trap only ends the inner call.
  EXPECT_EQ(run(program, "main", {static_cast<uint64_t>(-4)}), "-25");
  EXPECT_EQ(run(program, "main", {0}), "0");
  EXPECT_TRUE(anchor().hasTrapped);
  EXPECT_EQ(run(program, "main", {5}), "20");
  EXPECT_FALSE(anchor().hasTrapped);
  if (engine().isSimulated()) return;

  const auto fails = std::bit_cast<int64_t (*)(void*, int64_t)>(entry);
  EXPECT_EQ(fails(thread(), -2), 0);
  EXPECT_TRUE(anchor().hasTrapped && anchor().trap.kind == TrapKind::Exception);
  EXPECT_EQ(valueOf(anchor().exception), -50);
  EXPECT_EQ(fails(thread(), 0), 0);
  EXPECT_TRUE(anchor().hasTrapped && anchor().trap.kind == TrapKind::Divide);
  EXPECT_EQ(anchor().trap.line, 4U);
  EXPECT_EQ(anchor().exception, 0U);
  EXPECT_EQ(fails(thread(), 4), 25);
  EXPECT_FALSE(anchor().hasTrapped);
  EXPECT_EQ(anchor().entryFrame, nullptr);
}

// The first four are in a function that has no frame.
constexpr std::string_view kTraps = R"(
func @frameless(%x: i64, %null: ref) -> i64 noinline {
  switch %x, overflow, [0: load, 1: divide, 2: never, 3: leave]
load:
  %v = load Box.value %null
  return %v
divide:
  %zero = sub %x, 1
  %q = div 1, %zero
  return %q
never:
  unreachable
leave:
  exit 1()
overflow:
  return 0
}
extern @missing()
func @callee(%x: i64) -> i64 noinline {
  %r = call @frameless(%x, null)
  %stops = cmp.eq %x, 4
  branch %stops, unbound, deeper
unbound:
  call @missing()
  return 0
deeper:
  %s = call @callee(%x)
  %sum = add %r, %s
  return %sum
})";

TEST_P(Unwinding, EndsTheCallFromTheHostOnATrapWithoutAHook) {
  const Program program = compile(catching(kTraps));
  EXPECT_EQ(run(program, "main", {0}), "null, line 5");
  EXPECT_EQ(run(program, "main", {1}), "divide, line 9");
  EXPECT_EQ(run(program, "main", {2}), "unreachable, line 12");
  EXPECT_EQ(run(program, "main", {3}), "exit, line 14");
  EXPECT_EQ(run(program, "main", {4}), "unbound, line 24");
  EXPECT_EQ(run(program, "main", {5}), "stack-overflow, line 19");
}

TEST_P(Unwinding, TurnsEachTrapIntoAnExceptionAtTheCatch) {
  const Program program = compile(catching(kTraps));
  convertTraps();
  EXPECT_EQ(run(program, "main", {0}), caught(TrapKind::Null, 5));
  EXPECT_EQ(run(program, "main", {1}), caught(TrapKind::Divide, 9));
  EXPECT_EQ(run(program, "main", {2}), caught(TrapKind::Unreachable, 12));
  EXPECT_EQ(run(program, "main", {3}), caught(TrapKind::Exit, 14));
  EXPECT_EQ(run(program, "main", {4}), caught(TrapKind::Unbound, 24));
  EXPECT_EQ(run(program, "main", {5}), caught(TrapKind::StackOverflow, 19));
  EXPECT_THAT(frames, ElementsAre(testing::StartsWith("main:")));

  frames.clear();
  EXPECT_EQ(run(program, "middle", {1}), "divide, line 9");
  EXPECT_THAT(frames, testing::IsEmpty());
}

TEST_P(Unwinding, LetsTheTrapHookUseTheStackOrDecline) {
  const Program program = compile(catching(kTraps));
  engine().setHooks({.onTrap = [&](void*, Trap) {
    EXPECT_EQ(run(program, "callee", {1}), "divide, line 9");
    return uint64_t{0};
  }});
  EXPECT_EQ(run(program, "main", {5}), "stack-overflow, line 19");
}

// Such a function has a leaf's prologue, and keeps %b and %x in the red zone on x86-64.
TEST_P(Unwinding, WorksThroughAFunctionThatCallsOnlyInColdCode) {
  const Program program = compile(catching(R"(
func @seldom(%b: ref, %x: i64) -> i64 noinline {
  %rare = cmp.ne %x, 0
  branch %rare, cold, hot, probability 0.001
hot:
  return 0
cold:
  %less = sub %x, 1
  %r = call @seldom(%b, %less)
  %t = thread
  call @collect(%t)
  %v = load Box.value %b
  %product = mul %v, %x
  %sum = add %r, %product
  return %sum
}
func @bare(%x: i64) -> i64 noinline {
  %rare = cmp.ne %x, 0
  branch %rare, cold, hot, probability 0.001
hot:
  return 0
cold:
  %r = call @bare(%x)
  return %r
}
func @callee(%x: i64) -> i64 noinline {
  %t = thread
  %b = call @box(%t, 10)
  %r = call @seldom(%b, %x)
  %s = call @bare(%r)
  return %s
})"));
  EXPECT_EQ(run(program, "seldom", {box(10), 3}), "60");
  convertTraps();
  EXPECT_EQ(run(program, "main", {0}), "0");
  EXPECT_EQ(run(program, "main", {1}), caught(TrapKind::StackOverflow, 17));
  EXPECT_EQ(run(program, "main", {1ULL << 40}), caught(TrapKind::StackOverflow, 2));

  // The hot path does not even check the stack.
  anchor().stackLimit = UINTPTR_MAX;
  EXPECT_EQ(run(program, "bare", {0}), "0");
}

TEST_P(Unwinding, KnowsTheLineOfEachTrapAddress) {
  const Program program = compile(kTraps);
  const InstalledFunction& function = program.code->installed(program["frameless"]);
  std::set<uint32_t> lines;
  bool hasFault = false;
  for (const backend::Site& site : function.tables.sites) {
    const bool isFault = site.kind == backend::Site::Kind::Fault;
    hasFault |= isFault;
    const auto position =
        engine().positionAt(function.address() + (isFault ? site.detail : site.returnOffset));
    ASSERT_TRUE(position);
    EXPECT_EQ(position->function, "frameless");
    lines.insert(position->line);
  }
  EXPECT_THAT(lines, ElementsAre(5, 9, 12, 14));
  EXPECT_EQ(hasFault, GetParam().isTight);
}

TEST_P(Unwinding, HandsEveryKindOfValueToASideExit) {
  const Program program = compile(R"(
func @f(%ok: bool, %i: i32, %l: i64, %s: f32, %d: f64, %b: ref) -> f32 {
  %t = thread
  %n = encode %b
  %null = const.ref null
  %minus = const.i32 -1
  guard %ok, 7(%ok, %i, %l, %s, %d, %b, %n, %b, %t, %null, %minus, %l)
  return %s
})");
  const uint64_t single = std::bit_cast<uint32_t>(1.5F);
  const auto twice = std::bit_cast<uint64_t>(2.5);
  engine().setHooks({.onSideExit = [&](void*, const SideExit& exit) {
    EXPECT_EQ(exit.line, 7U);
    EXPECT_THAT(backtrace(), ElementsAre("f:7"));
    EXPECT_EQ(exit.frames.size(), 1U);
    const auto& [id, types, values] = exit.frames[0];
    EXPECT_EQ(id, 7U);
    using enum Type;
    EXPECT_THAT(std::vector(types.begin(), types.end()),
                ElementsAre(Bool, I32, I64, F32, F64, Ref, Narrow, Ref, Ptr, Ref, I32, I64));
    collect();
    const uint64_t moved = values[5];
    EXPECT_EQ(valueOf(moved), 9);
    EXPECT_THAT(
        std::vector(values.begin(), values.end()),
        ElementsAre(0, 0xFFFF'FFFE, 1ULL << 40, single, twice, moved, refs().encode(moved), moved,
                    reinterpret_cast<uint64_t>(thread()), 0, 0xFFFF'FFFF, 1ULL << 40));
    return uint64_t{std::bit_cast<uint32_t>(8.0F)};
  }});
  EXPECT_EQ(invoke(program, "f", {1, 0, 0, single, 0, 0}).bits, single);
  EXPECT_EQ(invoke(program, "f", {0, 0xFFFF'FFFE, 1ULL << 40, single, twice, box(9)}).bits,
            std::bit_cast<uint32_t>(8.0F));
}

TEST_P(Unwinding, FindsSpilledValuesOfAnExitAndResumesItsCaller) {
  constexpr int kCount = 40;
  std::string source =
      "func @callee(%x: i64) -> i64 noinline {\n%t = thread\n%b = call @box(%t, %x)\n";
  source += "%r = call @exits(%b)\nreturn %r\n}\nfunc @exits(%b: ref) -> i64 noinline {\n";
  std::string values = "%b";
  for (int i = 0; i < kCount; ++i) {
    source += fmt::format("%v{0} = fetch_add Box.value %b, 1\n", i);
    values += fmt::format(", %v{}", i);
  }
  const Program program = compile(catching(source + fmt::format("exit 1({})\n}}", values)));
  engine().setHooks({.onSideExit = [&](void*, const SideExit& exit) {
    collect();
    const std::span<const uint64_t> held = exit.frames[0].values;
    for (uint64_t i = 0; i < kCount; ++i) EXPECT_EQ(held[i + 1], held[1] + i);
    if (held[1] == 0) anchor().exception = box(-1);
    return static_cast<uint64_t>(valueOf(held[0]));
  }});
  EXPECT_EQ(run(program, "main", {500}), "540");
  EXPECT_EQ(run(program, "main", {0}), "-1");
}

TEST_P(Unwinding, HandsOverInlinedFrames) {
  const Program program = compile(R"(
func @inner(%x: i64) -> i64 {
  %small = cmp.lt %x, 10
  guard %small, 1(%x)
  return %x
}
func @outer(%x: i64, %b: ref) -> i64 {
  %r = call @inner(%x), state 2(%b, %x)
  %s = add %r, 100
  return %s
})");
  engine().setHooks({.onSideExit = [&](void*, const SideExit& exit) {
    collect();
    for (const ExitedFrame& frame : exit.frames) {
      frames.push_back(fmt::format("{}/{}", frame.id, frame.values.size()));
    }
    return exit.frames[0].values[0] + valueOf(exit.frames.back().values[0]);
  }});
  EXPECT_EQ(run(program, "outer", {3, box(1)}), "103");
  EXPECT_EQ(run(program, "outer", {30, box(1)}), "31");
  EXPECT_THAT(frames, ElementsAre("1/1", "2/2"));
}

TEST_P(Unwinding, StopsARecursionThroughExitsAtTheStackLimit) {
  const Program program = compile("func @f() -> i64 {\nexit 1()\n}");
  anchor().stackLimit = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - (24 << 10);
  engine().setHooks({.onSideExit = [&](void*, const SideExit&) {
    const Outcome outcome = invoke(program, "f");
    return outcome.trap ? static_cast<uint64_t>(outcome.trap->kind) : outcome.bits;
  }});
  EXPECT_EQ(invoke(program, "f").bits, static_cast<uint64_t>(TrapKind::StackOverflow));
}

INSTANTIATE_TEST_SUITE_P(, Unwinding, testing::ValuesIn(allSettings()));

}  // namespace
}  // namespace weir::test
