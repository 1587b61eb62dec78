#include <unistd.h>

#include <gmock/gmock.h>

#include "examples/jvm/tests/support.h"

namespace weir::jvm {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string textOf(Vm& vm, std::string_view method) {
  return check(vm.translate(vm.classes().findMethod(method)).module.print());
}

TEST(Scope, LeavingItIsAnErrorOnlyWhenReached) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"lambda", "invokedynamic is out of scope, at offset 4 of scope.Limits.lambda"},
      {"inInitialiser", "invokedynamic is out of scope, at offset 0 of scope.Limits$Lazy.<clinit>"},
      {"monitor", "monitors are out of scope"},
      {"print", "I/O"},
      {"thread", "use of threads is out of scope"},
      {"reflect", "reflection is out of scope: java.lang.Class.getDeclaredFields"},
      {"nativeCode", "native code is out of scope: scope.Limits.elsewhere"},
      {"missing", "class scope.Limits$Missing is not on the class path"},
  };
  const std::filesystem::path folder = testing::TempDir() + fmt::format("weirjvm-{}", getpid());
  create_directories(folder / "scope");
  for (const char* file : {"scope/Limits.class", "scope/Limits$Lazy.class"}) {
    copy(std::filesystem::path(WEIR_JVM_CLASSES) / file, folder / file);
  }
  for (const uint32_t hotAfter : {0, 1000}) {
    VmOptions options = testOptions();
    options.classPath[0] = folder;
    options.hotAfter = hotAfter;
    Vm vm(options);
    for (const auto& [name, message] : cases) {
      Method& method = vm.classes().findMethod("scope.Limits." + name);
      EXPECT_EQ(vm.call(method, {0}), 1) << name;
      EXPECT_THAT(errorFrom([&] { vm.call(method, {1}); }),
                  AllOf(HasSubstr(message), HasSubstr("in scope.Limits." + name)));
    }
  }
  remove_all(folder);
}

TEST(Vm, RunsHandlersOnAFullStackOrHeap) {
  for (const char* name : {"firstException", "firstBox", "twoOverflows", "firstConstant"}) {
    Vm vm(testOptions());
    EXPECT_EQ(vm.call(vm.classes().findMethod(fmt::format("scope.Exhaustion.{}", name))), 7)
        << name;
  }
}

TEST(Vm, CompilesAMethodOnlyWhenItIsCalled) {
  Vm vm(testOptions());
  Method& fibonacci = vm.classes().findMethod("bytecodes.Control.fibonacci");
  EXPECT_EQ(vm.call(fibonacci, {10}), 55);
  EXPECT_EQ(fibonacci.heat, 177);
  EXPECT_TRUE(vm.classes().findMethod("bytecodes.Control.run").profile.empty());
}

TEST(Vm, StopsProfilingAHotMethod) {
  Vm vm(testOptions());
  Method& fibonacci = vm.classes().findMethod("bytecodes.Control.fibonacci");
  EXPECT_EQ(vm.call(fibonacci, {25}), 75025);
  EXPECT_EQ(fibonacci.heat, VmOptions().hotAfter + 1);
}

TEST(Vm, ProfilesEachLongLoopAndThenTakesItOver) {
  Vm vm(testOptions());
  Method& twoLoops = vm.classes().findMethod("bytecodes.Control.longLoops");
  const uint64_t first = vm.call(twoLoops, {100000});
  EXPECT_EQ(vm.call(twoLoops, {100000}), first);
  EXPECT_GT(twoLoops.heat, 2 * VmOptions().hotAfter);
  EXPECT_LT(twoLoops.heat, 6 * VmOptions().hotAfter);
}

TEST(Vm, ExitsOnceForEachPathThatItHadNotSeen) {
  Vm vm(testOptions());
  Method& outer = vm.classes().findMethod("bytecodes.SideExits.outer");
  const std::array<std::string, 7> thrown = {"", "", "java.lang.IllegalStateException",
                                             "java.lang.NullPointerException"};
  for (uint32_t step = 0; step < 2 * thrown.size(); ++step) {
    const uint32_t choice = step / 2;
    for (uint32_t call = 0; call <= VmOptions().hotAfter; ++call) vm.call(outer, {0});
    EXPECT_EQ(errorFrom([&] { vm.call(outer, {choice}); }), thrown[choice]);
    EXPECT_EQ(outer.exitCount, choice);
  }
}

TEST(Scope, NoHandlerSeesAnErrorThatFollowsASideExit) {
  Vm vm(testOptions());
  Method& method = vm.classes().findMethod("scope.Limits.underHandler");
  for (uint32_t call = 0; call < 2 * VmOptions().hotAfter; ++call) vm.call(method, {0});
  EXPECT_THAT(errorFrom([&] { vm.call(method, {1}); }), HasSubstr("monitors are out of scope"));
  EXPECT_EQ(vm.classes().findMethod("scope.Limits.monitor").exitCount, 1);
  EXPECT_EQ(vm.call(method, {0}), 1);
}

// LateOverrides tests nothing unless its calls are inlined before the later classes come.
TEST(Vm, InlinesWhatTheClassesSoFarAllow) {
  Vm vm(testOptions());
  for (const std::string_view method : {"oneClass", "oneMethod"}) {
    textOf(vm, fmt::format("bytecodes.LateOverrides.{}", method));
  }
  EXPECT_THAT(textOf(vm, "bytecodes.LateOverrides.oneClass"),
              AllOf(HasSubstr("call @bytecodes.LateOverrides$Only.next"),
                    HasSubstr("call_indirect"), Not(HasSubstr("LateOverrides$1"))));
  EXPECT_THAT(textOf(vm, "bytecodes.LateOverrides.oneMethod"),
              AllOf(HasSubstr("call @bytecodes.LateOverrides$Shape.sides"),
                    Not(HasSubstr("LateOverrides$2"))));
}

TEST(Vm, MapsBulkOperationsToWeirs) {
  Vm vm(testOptions());
  EXPECT_THAT(textOf(vm, "bytecodes.ArrayOperations.elements"),
              AllOf(HasSubstr("fill.i8"), HasSubstr("fill.ref"), HasSubstr("copy.i64"),
                    HasSubstr("copy.u16"), HasSubstr("copy.ref")));
}

TEST(Vm, GivesAMethodAsAModuleAndAsACFunction) {
  Vm vm(testOptions());
  const Unit unit = vm.translate(vm.classes().findMethod("bytecodes.Control.fibonacci"));
  const std::string text = check(unit.module.print());
  EXPECT_EQ(check(check(jit::Module::parse(vm.engine().model(), text)).print()), text);
  const Compiled compiled = vm.load(unit, {.separateBarriers = true});
  EXPECT_EQ(
      check(compiled.code.entry<int32_t, int32_t>(compiled.function))(&vm.mutator().thread(), 20),
      6765);
}

}  // namespace
}  // namespace weir::jvm
