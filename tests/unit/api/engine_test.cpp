// Engines and code: symbols, hooks, frames, lifetimes, and their misuse.
#include <bit>

#include "tests/unit/api/fixture.h"

namespace weir::jit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Running : public OnEachTarget {
 protected:
  Code compile(Engine& engine, std::string_view text) {
    return must(engine.compile(must(Module::parse(model, text)), kVerified));
  }
  TrapKind trapOf(const Code& code, std::string_view name, List<uint64_t> arguments = {}) {
    return must(code.invoke(&thread, code.find(name), arguments)).trap.value().kind;
  }
};
INSTANTIATE_ON_EACH_TARGET(Running);

constexpr std::string_view kCaller = R"(
  extern @step(i64) -> i64
  func @main(%x: i64) -> i64 {
    %y = call @step(%x)
    return %y
  })";
constexpr std::string_view kTriple = R"(
  func @triple(%x: i64) -> i64 {
    %y = mul %x, 3
    return %y
  })";

int64_t increment(int64_t x) { return x + 1; }

TEST_P(Running, BindsRebindsAndUnbinds) {
  Engine engine = createEngine();
  must(engine.bind("step", increment));
  const Code caller = compile(engine, kCaller);
  EXPECT_EQ(run(caller, caller.find("main"), {5}), 6U);
  {
    const Code callee = compile(engine, kTriple);
    must(engine.bind("step", callee, callee.find("triple")));
    EXPECT_EQ(run(caller, caller.find("main"), {5}), 15U);
  }
  EXPECT_EQ(trapOf(caller, "main", {5}), TrapKind::Unbound);
  must(engine.bind("step", increment));
  engine.release("step");
  EXPECT_EQ(run(caller, caller.find("main"), {5}), 6U);
  must(engine.unbind("step"));
  EXPECT_EQ(trapOf(caller, "main", {5}), TrapKind::Unbound);
}

TEST_P(Running, KeepsABindingToCodeForItsFirstCaller) {
  Engine engine = createEngine();
  const Code callee = compile(engine, kTriple);
  must(engine.bind("step", callee, callee.find("triple")));
  const Code caller = compile(engine, kCaller);
  EXPECT_EQ(run(caller, caller.find("main"), {5}), 15U);
}

TEST_P(Running, CompilesLazilyBehindAnExternsAddress) {
  std::optional<Engine> engine;
  std::vector<Code> compiled;
  engine = createEngine({.onUnbound = [&](void*, std::string_view name) {
    const Code& code = compiled.emplace_back(compile(*engine, kTriple));
    must(engine->bind(name, code, code.find(name)));
  }});
  const void* address = must(engine->externAddress("triple", {Type::I64}, Type::I64));
  const Function f = module.addFunction("f", {}, Type::I64);
  Builder b(module, f);
  const Value once = b.callIndirect(Callee::Compiled, Type::I64, b.pointer(address), {b.i64(2)});
  const Value same = b.address(module.addExtern("triple", {Type::I64}, Type::I64));
  b.ret(b.callIndirect(Callee::Compiled, Type::I64, same, {once}));
  must(b.finish());
  EXPECT_EQ(run(must(engine->compile(module, kVerified)), f), 18U);
  EXPECT_EQ(compiled.size(), 1U);
}

TEST_P(Running, SharesGlobalsAndMovesTheirObjects) {
  Engine engine = createEngine();
  uint64_t* const object = must(engine.global("object", Type::Ref));
  *object = 0x1000;
  const Function f = module.addFunction("f", {}, Type::Ref);
  const Global count = module.addGlobal("count", Type::I32);
  Builder b(module, f);
  b.storeGlobal(count, b.add(b.loadGlobal(count), b.i32(1)));
  b.ret(b.loadGlobal(module.addGlobal("object", Type::Ref, {.isConstant = true})));
  must(b.finish());
  const Code first = must(engine.compile(module, kVerified));
  const Code second = must(engine.compile(module, kVerified));
  EXPECT_EQ(run(first, f), 0x1000U);
  engine.visitGlobalRoots([](uint64_t address) { return address + 8; });
  EXPECT_EQ(run(second, f), 0x1008U);
  EXPECT_EQ(*must(engine.global("count", Type::I32)), 2U);
}

TEST_P(Running, GivesAHandlerTheVariablesOfItsCall) {
  const Function check = module.addFunction("check", {Type::Ref, Type::I32}, Type::I32);
  Builder callee(module, check);
  const Block fails = callee.newBlock();
  const Block passes = callee.newBlock();
  callee.branch(callee.compare(Condition::Eq, callee.parameter(0), callee.null()), passes, fails);
  callee.switchTo(fails);
  callee.throwException(callee.parameter(0));
  callee.switchTo(passes);
  callee.ret(callee.emit(Op::Div, {callee.i32(100), callee.parameter(1)}));
  must(callee.finish());

  const Function f = module.addFunction("f", {Type::Ref, Type::I32}, Type::I64);
  Builder b(module, f);
  const Variable progress = b.newVariable(Type::I64);
  const Block handler = b.newBlock({Type::Ref, Type::I64});
  const CallOptions catching{.handler = Destination(handler, {b.i64(10)})};
  b.set(progress, b.i64(1));
  b.call(check, {b.parameter(0), b.i32(1)}, catching);
  b.set(progress, b.i64(2));
  b.ret(b.emit(Op::Sext, Type::I64, {b.call(check, {b.null(), b.parameter(1)}, catching)}));
  b.switchTo(handler);
  const Value exception = b.emit(Op::AddressOf, {b.parameter(handler, 0)});
  b.ret(b.add(exception, b.add(b.parameter(handler, 1), b.get(progress))));
  must(b.finish());

  const Code code =
      must(createEngine({.onTrap = [](void*, Trap) { return 2000; }}).compile(module, kVerified));
  EXPECT_EQ(run(code, f, {0, 4}), 25U);
  EXPECT_EQ(run(code, f, {1000, 4}), 1011U);
  EXPECT_EQ(run(code, f, {0, 0}), 2012U);
}

TEST_P(Running, HandsInlinedFramesToASideExit) {
  const Function inner = module.addFunction("inner", {Type::I32}, Type::I32,
                                            {.inlining = Inlining::Preferred, .isPrivate = true});
  Builder callee(module, inner);
  const Value x = callee.parameter(0);
  callee.guard(callee.compare(Condition::Lt, x, callee.i32(10)), {{7, {x, callee.i64(-1)}}});
  callee.ret(x);
  must(callee.finish());
  const Function f = module.addFunction("f", {Type::I32}, Type::I32);
  Builder b(module, f);
  const Value doubled = b.add(b.parameter(0), b.parameter(0));
  b.ret(b.call(inner, {doubled}, {.state = {{3, {b.parameter(0)}}}}));
  must(b.finish());

  std::vector<uint64_t> seen;
  const auto onSideExit = [&](void*, const SideExit& exit) {
    for (const ExitedFrame& frame : exit.frames) {
      seen.push_back(frame.id);
      seen.insert(seen.end(), frame.values.begin(), frame.values.end());
    }
    return 99;
  };
  const Code code = must(createEngine({.onSideExit = onSideExit}).compile(module, kVerified));
  EXPECT_EQ(run(code, f, {4}), 8U);
  EXPECT_EQ(run(code, f, {6}), 99U);
  EXPECT_THAT(seen, ElementsAre(7, 12, UINT64_MAX, 3, 6));
  EXPECT_EQ(code.statistics().functions, 1U);
  EXPECT_EQ(code.statistics().codeSize, must(code.bytes(f)).size());
  EXPECT_THAT(messageOf(code.invoke(&thread, inner, {1})), HasSubstr("@inner is private"));
}

TEST_P(Running, Switches) {
  const Function f = module.addFunction("f", {Type::I32}, Type::I32);
  Builder b(module, f);
  const Block done = b.newBlock({Type::I32});
  const Block other = b.newBlock();
  const Block last = b.newBlock();
  std::vector<Case> cases;
  for (int i = -2; i < 9; ++i) cases.push_back({i, {done, {b.i32(i * i)}}, i == 3 ? 100.0 : 1.0});
  b.switchOn(b.parameter(0), cases, other);
  b.switchTo(other);
  b.switchOn(b.parameter(0), {}, last);
  b.switchTo(last);
  b.unreachable();
  b.switchTo(done);
  b.ret(b.parameter(done, 0));
  must(b.finish());
  const Code code = must(createEngine().compile(module, kVerified));
  for (int i = -2; i < 9; ++i) EXPECT_EQ(run(code, f, {static_cast<uint32_t>(i)}), i * i);
  EXPECT_EQ(trapOf(code, "f", {9}), TrapKind::Unreachable);
}

void callBack(std::function<void()>* action) { (*action)(); }

TEST_P(Running, WalksFramesAndUpdatesTheirRoots) {
  Engine engine = createEngine();
  must(engine.bind("stop", callBack));
  const Code code = compile(engine, R"(extern @stop(ptr)
    func @inner(%action: ptr) noinline {
      call @stop(%action)
      return
    }
    func @outer(%action: ptr, %object: ref) -> ref {
      call @inner(%action)
      return %object
    })");
  std::vector<SourcePosition> frames;
  std::function<void()> action = [&] {
    frames = engine.backtrace(&thread);
    EXPECT_EQ(engine.visitFrameRoots(&thread, [](uint64_t address) { return address + 16; }), 2U);
  };
  EXPECT_EQ(run(code, code.find("outer"), {std::bit_cast<uint64_t>(&action), 0x500}), 0x510U);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[0].function, "inner");
  EXPECT_EQ(frames[0].line, 3U);
  EXPECT_EQ(engine.positionAt(frames[1].address).value().line, 7U);
  EXPECT_EQ(engine.stackMapAt(frames[0].address).value().roots.size(), 0U);
  EXPECT_EQ(engine.stackMapAt(frames[1].address).value().roots.size(), 1U);
  for (const uintptr_t stray : {uintptr_t{0}, frames[1].address - 1, UINTPTR_MAX}) {
    EXPECT_FALSE(engine.stackMapAt(stray));
  }
  EXPECT_FALSE(engine.positionAt(8));
  EXPECT_TRUE(engine.backtrace(&thread).empty());
}

TEST_P(Running, ReportsMisuse) {
  Engine engine = createEngine();
  const Code caller = compile(engine, kCaller);
  const Code callee = compile(engine, kTriple);
  const Function main = caller.find("main");
  EXPECT_EQ(messageOf(caller.invoke(&thread, main)), "@main takes 1 argument, not 0");
  EXPECT_THAT(messageOf(caller.invoke(nullptr, main, {1})), HasSubstr("needs a thread"));
  EXPECT_THAT(messageOf(callee.invoke(&thread, main, {1})), HasSubstr("another module"));
  EXPECT_THAT(messageOf(caller.bytes(caller.find("mian"))), HasSubstr("empty handle"));
  EXPECT_EQ(messageOf(caller.entry<int64_t, double>(main)),
            "@main is (i64) -> i64, not (f64) -> i64");
  EXPECT_THAT(messageOf(engine.bindUntyped("step", nullptr)), HasSubstr("null"));
  EXPECT_THAT(messageOf(createEngine().bind("step", caller, main)), HasSubstr("another engine"));
  EXPECT_THAT(messageOf(engine.global("step", Type::I64)), HasSubstr("step"));
  EXPECT_THAT(messageOf(engine.externAddress("step", {Type::F32})), HasSubstr("step"));
  EXPECT_THAT(messageOf(engine.global("g", Type::Void)), HasSubstr("@g: a global must be"));
  must(engine.global("g", Type::I64));
  EXPECT_FALSE(engine.bind("g", increment).ok());
  EXPECT_FALSE(engine.unbind("g").ok());
  must(engine.externAddress("other", {}));
  EXPECT_FALSE(engine.bind("other", caller, main).ok());
  EXPECT_THAT(messageOf(engine.compile(Module(must(Model::preset({}))))), HasSubstr("one Model"));
  EXPECT_THAT(messageOf(engine.compile(module, {.passes = "gvn"})),
              HasSubstr("unknown pass 'gvn'"));
  EXPECT_EQ(must(engine.compile(module)).statistics().codeSize, 0U);
}

TEST(Engine, ReportsBadOptions) {
  const auto errorFor = [](Target target) {
    return messageOf(Engine::create(Model(), {.target = std::move(target)}));
  };
  EXPECT_THAT(errorFor({"riscv"}), HasSubstr("unknown architecture 'riscv'"));
  EXPECT_THAT(errorFor({"", "pentium"}), HasSubstr("pentium"));
  EXPECT_THAT(errorFor({"x86_64", "neoverse-n1"}), HasSubstr("no processor of x86_64"));
  const Model model = must(Model::parse("entry wait() safepoint"));
  EXPECT_THAT(messageOf(Engine::create(model, {.bindings = {{"wait", nullptr}}})),
              HasSubstr("'wait' is not bound"));
  EXPECT_THAT(messageOf(Model::parse("thread { anchor: $where }", {}, "my.model")),
              HasSubstr("my.model:1:"));
  EXPECT_FALSE(Model::create({.thread = {.anchor = 3}}).ok());
  EXPECT_FALSE(Model::preset({.refs = {RefMode::Based, 1}}).ok());
}

TEST(Code, OutlivesAllThatMadeIt) {
  const Code code = [] {
    const Model model = must(Model::create({.name = "brief"}));
    Engine engine = must(Engine::create(model));
    must(engine.bind("step", increment));
    return must(engine.compile(must(Module::parse(model, kCaller))));
  }();
  FrameAnchor thread;
  EXPECT_EQ(must(code.entry<int64_t, int64_t>(code.find("main")))(&thread, 41), 42);
}

}  // namespace
}  // namespace weir::jit
