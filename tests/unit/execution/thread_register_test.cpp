#include <fmt/format.h>
#include <gmock/gmock.h>

#include "ir/text/parser.h"
#include "jit/generate_code.h"
#include "runtime/execution/native_program.h"
#include "tests/unit/support/must.h"
#include "tests/unit/support/session.h"

namespace weir::test {
namespace {

constexpr int kObjects = 30;

/// Fills every callee-saved register with references, across slow paths and calls.
std::string crowdedProgram() {
  std::string text = R"(struct S { n: i64 }
func @make(%n: i64) -> ref noinline {
  %s = new S
  store S.n %s, %n
  return %s
}
func @main() -> i64 {
  %sum0 = const.i64 0
)";
  for (int i = 1; i <= kObjects; ++i)
    text += fmt::format("%s{0} = call @make({0})\nsafepoint\n", i);
  for (int i = 1; i <= kObjects; ++i) {
    text += fmt::format("%n{0} = load S.n %s{0}\n%sum{0} = add %sum{1}, %n{0}\n", i, i - 1);
  }
  return text + fmt::format("return %sum{}\n}}\n", kObjects);
}

void checkWith(backend::Architecture architecture, uint8_t number, const std::string& name) {
  SCOPED_TRACE(name);
  const auto runtime =
      must(runtime::Runtime::create({.heapSize = size_t{16} << 20, .stress = true}));
  const std::unique_ptr<GcModel> model = createModel(*runtime);
  (architecture == backend::Architecture::X86_64 ? model->thread.x86Register
                                                 : model->thread.aarch64Register) = number;
  const backend::Cpu cpu = defaultCpu(architecture);
  const CompileOptions options{.pipeline = {.verify = true}};

  Module identity = must(parseModule(*model, "func @f() -> ptr {\n%t = thread\nreturn %t\n}\n"));
  EXPECT_THAT(must(compileToAssembly(identity, options, cpu)),
              testing::ContainsRegex("mov (rax|x0), " + name));

  Module module = must(parseModule(*model, crowdedProgram()));
  const FunctionId main = module.findFunction("main").value_or(FunctionId{});
  const auto program =
      must(runtime::NativeProgram::create(*runtime, std::move(module), options, cpu));
  runtime::Mutator mutator(*runtime);
  EXPECT_EQ(must(program->call(mutator, main, {})).bits, uint64_t{kObjects * (kObjects + 1) / 2});
}

TEST(ThreadRegister, MayBeAnyCalleeSavedOne) {
  for (const backend::Architecture architecture : runnableArchitectures()) {
    if (architecture == backend::Architecture::X86_64) {
      checkWith(architecture, 3, "rbx");
      checkWith(architecture, 5, "rbp");
      for (uint8_t number = 12; number <= 15; ++number)
        checkWith(architecture, number, fmt::format("r{}", number));
    } else {
      for (uint8_t number = 19; number <= 28; ++number)
        checkWith(architecture, number, fmt::format("x{}", number));
    }
  }
}

}  // namespace
}  // namespace weir::test
