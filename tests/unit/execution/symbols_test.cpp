// Externs and globals, which an engine shares between modules.
#include <atomic>
#include <malloc.h>
#include <thread>

#include <fmt/format.h>

#include "tests/unit/execution/embedder.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

class Symbols : public Embedder {
 protected:
  std::string errorIn(std::string_view source) {
    Module module = parse(source);
    return std::string(engine().compile(module).status().message());
  }
};

constexpr std::string_view kCaller = R"(
extern @g(i64) -> i64
func @f(%x: i64) -> i64 {
  %r = call @g(%x)
  return %r
}
func @address() -> ptr {
  %p = address @g
  return %p
})";
constexpr std::string_view kTriple = "func @g(%x: i64) -> i64 {\n%r = mul %x, 3\nreturn %r\n}";

int64_t twice(int64_t x) { return 2 * x; }
const void* addressOfTwice() { return reinterpret_cast<const void*>(twice); }

TEST_P(Symbols, FollowEachBinding) {
  const Program caller = compile(kCaller);
  SharedSymbol& g = hold("g");
  EXPECT_EQ(run(caller, "f", {5}), "unbound, line 4");
  must(g.bind(addressOfTwice()));
  EXPECT_EQ(run(caller, "f", {5}), "10");
  {
    const Program callee = compile(kTriple);
    must(g.bind(*callee.code, callee["g"]));
    EXPECT_EQ(run(caller, "f", {5}), "15");
  }
  EXPECT_FALSE(g.isBound());
  EXPECT_EQ(run(caller, "f", {5}), "unbound, line 4");
  {
    const Program callee = compile(kTriple);
    must(g.bind(*callee.code, callee["g"]));
    must(g.bind(addressOfTwice()));
  }
  EXPECT_EQ(run(caller, "f", {5}), "10");
  g.unbind();
  EXPECT_EQ(run(caller, "f", {5}), "unbound, line 4");
  EXPECT_EQ(invoke(caller, "address").bits, reinterpret_cast<uint64_t>(g.stub()));
}

// Callers come both before and after the binding.
TEST_P(Symbols, BypassTheStubWhileTheyAreBoundToCompiledCode) {
  const auto callerOf = [&](char name) {
    std::string source = fmt::format("extern @{}(i64) -> i64\nfunc @f(%r0: i64) -> i64 {{\n", name);
    for (int i = 1; i <= 16; ++i) source += fmt::format("%r{} = call @{}(%r{})\n", i, name, i - 1);
    return compile(source + "return %r16\n}");
  };
  const auto bytesOf = [](const Program& program) {
    const std::span<const uint8_t> code = program.code->code(program["f"]);
    return std::vector(code.begin(), code.end());
  };
  const Program early = callerOf('g');
  const std::vector<uint8_t> throughStub = bytesOf(early);
  Program callee = compile(kTriple);
  must(hold("g").bind(*callee.code, callee["g"]));
  EXPECT_NE(bytesOf(early), throughStub);
  Program late = callerOf('g');
  EXPECT_EQ(run(early, "f", {1}), "43046721");
  EXPECT_EQ(run(late, "f", {1}), "43046721");

  // What takes the place of a freed caller must not be patched.
  const uint8_t* const place = late.code->code(late["f"]).data();
  late = {};
  const Program other = callerOf('h');
  EXPECT_EQ(other.code->code(other["f"]).data(), place);
  const std::vector<uint8_t> untouched = bytesOf(other);
  callee = {};
  EXPECT_EQ(bytesOf(early), throughStub);
  EXPECT_EQ(bytesOf(other), untouched);
  EXPECT_EQ(run(early, "f", {1}), "unbound, line 3");
}

TEST_P(Symbols, MayBeReboundWhileCodeCallsThem) {
  const Program caller = compile(kCaller);
  const Program callee = compile(kTriple);
  SharedSymbol& g = hold("g");
  engine().setHooks(
      {.onUnbound = [&](void*, std::string_view) { must(g.bind(addressOfTwice())); }});
  std::atomic<bool> isDone = false;
  std::thread binder([&] {
    while (!isDone) {
      must(g.bind(*callee.code, callee["g"]));
      std::this_thread::yield();
      g.unbind();
      must(g.bind(addressOfTwice()));
    }
  });
  std::set<std::string> results;
  for (int i = 0; i < 2000 || !results.contains("10") || !results.contains("15"); ++i) {
    results.insert(run(caller, "f", {5}));
    if (i >= 2000) std::this_thread::yield();
    if (i % 64 == 0) g.unbind();
  }
  isDone = true;
  binder.join();
  EXPECT_THAT(results, testing::IsSubsetOf({"10", "15", "unbound, line 4"}));
}

TEST_P(Symbols, KeepReferenceArgumentsAliveWhileTheyAreLookedUp) {
  const Program caller = compile(R"(
extern @g(ref, narrow, i64, i64, i64, i64, i64, i64, ref, narrow) -> i64
func @f(%a: ref, %b: ref, %kept: ref) -> i64 {
  %n = encode %b
  %r = call @g(%a, %n, 0, 0, 0, 0, 0, 0, %b, %n)
  %v = load Box.value %kept
  %sum = add %r, %v
  return %sum
})");
  Program callee;
  engine().setHooks({.onUnbound = [&](void*, std::string_view name) {
    EXPECT_THAT(backtrace(), testing::ElementsAre("f:5"));
    collect();
    callee = compile(R"(
func @g(%a: ref, %b: narrow, %p: i64, %q: i64, %r: i64, %s: i64, %t: i64, %u: i64, %c: ref, %d: narrow) -> i64 {
  %wb = decode %b
  %wd = decode %d
  %va = load Box.value %a
  %vb = load Box.value %wb
  %vc = load Box.value %c
  %vd = load Box.value %wd
  %x = add %va, %vb
  %y = add %vc, %vd
  %z = add %x, %y
  return %z
})");
    must(hold(name).bind(*callee.code, callee["g"]));
  }});
  EXPECT_EQ(run(caller, "f", {box(1), box(10), box(100)}), "131");
}

TEST_P(Symbols, TrapOrThrowIfTheHookDoesNotBindThem) {
  const Program caller = compile(kCaller);
  int calls = 0;
  engine().setHooks({.onUnbound = [&](void*, std::string_view) {
    if (++calls == 2) anchor().exception = box(9);
  }});
  EXPECT_EQ(run(caller, "f", {5}), "unbound, line 4");
  EXPECT_EQ(run(caller, "f", {5}), "exception 9, line 4");
}

TEST_P(Symbols, MustAgreeAcrossModules) {
  const Program first = compile("extern @g(i64, ref) -> i32\nglobal @v: i64");
  EXPECT_EQ(errorIn("extern @g(i64) -> i32"),
            "@g is declared as an extern (i64) -> i32, but is already an extern (i64, ref) -> i32");
  EXPECT_THAT(errorIn("extern @g(i64, ref)"), HasSubstr("already an extern"));
  EXPECT_THAT(errorIn("extern @g(i64, ref) -> i32 leaf"), HasSubstr("as a leaf extern"));
  EXPECT_THAT(errorIn("global @g: i32"), HasSubstr("as a global of type i32"));
  EXPECT_THAT(errorIn("global @v: ref"), HasSubstr("already a global of type i64"));
  EXPECT_EQ(errorIn("global @v: i64 const\nextern @g(i64, ref) -> i32"), "");

  const SharedSymbol& early = hold("early");
  EXPECT_THAT(errorIn("extern @early()\nglobal @v: ref"), HasSubstr("@v is declared"));
  EXPECT_FALSE(early.declaration());
}

TEST_P(Symbols, RefuseABindingThatDoesNotFit) {
  const Program callee = compile(std::string(kTriple) + "\nfunc @polls() {\nsafepoint\nreturn\n}");
  const Program user = compile("extern @other(i32) -> i64\nglobal @v: i64\nextern @quick() leaf");
  const auto errorOf = [](const absl::Status& status) { return std::string(status.message()); };
  EXPECT_EQ(errorOf(hold("other").bind(*callee.code, callee["g"])),
            "@other is an extern (i32) -> i64, and cannot be bound to @g(i64) -> i64");
  EXPECT_THAT(errorOf(hold("v").bind(addressOfTwice())), HasSubstr("is a global"));
  EXPECT_THAT(errorOf(hold("other").bind(nullptr)), HasSubstr("null"));
  EXPECT_THAT(errorOf(hold("quick").bind(*callee.code, callee["polls"])), HasSubstr("safepoint"));
  EXPECT_FALSE(hold("other").isBound());

  must(hold("early").bind(*callee.code, callee["g"]));
  EXPECT_THAT(errorIn("extern @early()"), HasSubstr("cannot be bound to @g"));
  EXPECT_EQ(errorIn("extern @early(i64) -> i64"), "");
}

TEST_P(Symbols, ShareGlobalsOfEveryTypeAndLetTheCollectorUpdateThem) {
  const Program writer = compile(R"(
global @object: ref
global @small: i8
global @flag: bool
global @real: f32
global @unset: ref
func @f(%b: ref) {
  store_global @object, %b
  store_global @small, -3
  store_global @flag, true
  store_global @real, 20.0
  return
})");
  invoke(writer, "f", {box(100)});
  for (const std::string_view kind : {"", "const"}) {
    const Program reader = compile(fmt::format(R"(
global @object: ref {0}
global @small: i8 {0}
global @flag: bool {0}
global @real: f32 {0}
func @f() -> i64 {{
  %t = thread
  %before = load_global @object
  %x = load Box.value %before
  call @collect(%t)
  %after = load_global @object
  %y = load Box.value %after
  %small = load_global @small
  %flag = load_global @flag
  %real = load_global @real
  %a = sext.i64 %small
  %b = zext.i64 %flag
  %c = convert.i64 %real
  %s1 = add %x, %y
  %s2 = add %s1, %a
  %s3 = add %s2, %b
  %s4 = add %s3, %c
  return %s4
}})",
                                               kind));
    const uint64_t before = *hold("object").storage();
    EXPECT_EQ(run(reader, "f"), "218") << kind;
    EXPECT_NE(*hold("object").storage(), before);
  }
}

TEST_P(Symbols, AreForgottenWithTheirLastHolder) {
  {
    const Program first = compile("global @v: ref");
    *must(engine().symbol("v"))->storage() = box(1);
  }
  engine().visitGlobals([](uint64_t address) {
    ADD_FAILURE() << "a freed global is still a root";
    return address;
  });
  const Program second = compile("global @v: i64");
  EXPECT_EQ(*must(engine().symbol("v"))->storage(), 0U);
}

TEST_P(Symbols, LeaveMemoryFlatOverManyNames) {
  if (GetParam().isTight) return;
  std::set<const void*> addresses;
  size_t settled = 0;
  for (int round = 0; round < 1000; ++round) {
    if (round == 200) settled = mallinfo2().uordblks;
    const Program program = compile(fmt::format(
        "extern @e{0}()\nglobal @v{0}: ref\nfunc @f{0}() {{\ncall @e{0}()\nreturn\n}}", round));
    const SymbolHandle symbol = must(engine().symbol(fmt::format("e{}", round)));
    must(symbol->bind(*program.code, FunctionId{0}));
    addresses.insert({symbol->stub(), must(program.code->entryPoint(FunctionId{0}))});
  }
  EXPECT_LE(addresses.size(), 4U);
  EXPECT_LE(mallinfo2().uordblks, settled + (16 << 10));
}

INSTANTIATE_TEST_SUITE_P(, Symbols, testing::ValuesIn(allSettings()));

}  // namespace
}  // namespace weir::test
