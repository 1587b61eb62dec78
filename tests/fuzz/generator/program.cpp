#include "tests/fuzz/generator/program.h"

#include <algorithm>

#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {
namespace {

constexpr std::string_view kMain = R"(
func @main() -> i64 {{
entry:
  %root = call @setup()
  %result = call @body(%root, {:#x})
  %heap = call @digest(%root)
  %both = add %result, %heap
  return %both
}}
)";

// It polls, so that a call of it needs a stack map.
constexpr std::string_view kCallee = R"(
func @callee(%root: ref, %seed: i64, %x: i32) -> i32 noinline {
entry:
  safepoint
  return %x
}
)";

Plan makePlan(Style style, Random& random) {
  using enum Type;
  Plan plan{.style = style, .weights = FunctionGenerator::chooseWeights(style, random)};
  if (!plan.isAdversarial()) {
    plan.storages = {I32, I64, random.among({I8, U16, F64})};
    return plan;
  }
  for (int count = random.between(1, 3); count > 0; --count) {
    const Type type = random.among({Bool, I8, U8, I16, U16, I32, I32, I64, F32, F64, Ptr});
    if (std::ranges::count(plan.storages, type) == 0) plan.storages.push_back(type);
  }
  plan.riskPercent = random.among({0, 0, 0, 2, 10});
  return plan;
}

Callee makeCallee(const Plan& plan, Random& random) {
  const auto anyKind = [&] {
    return random.among({kI32, kI64, kBool, Kind::scalar(Type::F32), Kind::scalar(Type::F64),
                         Kind::scalar(Type::F64), kNode, kNode, kOptionalNode,
                         Kind::arrayOf(Type::Ref), Kind::arrayOf(random.among(plan.storages))});
  };
  Callee callee{.name = fmt::format("@f{}", plan.callees.size())};
  callee.parameters.resize(random.between(0, random.percent(30) ? 30 : 4));
  for (Kind& kind : callee.parameters) kind = anyKind();
  callee.result = random.percent(80) ? std::optional(anyKind()) : std::nullopt;
  callee.isRecursive = random.percent(25);
  callee.noInline = random.percent(40);
  return callee;
}

}  // namespace

Program generateProgram(uint64_t seed, Style style, int size) {
  Random random(Random(seed).next());
  Plan plan = makePlan(style, random);
  const auto generator = [&] { return FunctionGenerator(plan, random.next()); };

  Program program{.subject = FunctionGenerator::structs(plan)};
  if (plan.isAdversarial()) {
    for (int count = random.between(0, 3); count > 0; --count) {
      Callee callee = makeCallee(plan, random);
      const int calleeSize = random.between(1, std::max(size / 4, 1));
      program.subject += generator().function(callee, calleeSize);
      plan.callees.push_back(callee);
      size -= calleeSize;
    }
  } else {
    program.subject += kCallee;
    plan.callees.push_back({.name = "@callee", .parameters = {kI32}, .result = kI32, .cost = 2});
  }
  Callee body{.name = "@body", .noInline = true};
  program.subject += generator().function(body, size);

  program.harness = generator().setup();
  program.harness += generator().digestNode();
  program.harness += generator().digest();
  program.harness += fmt::format(kMain, kBodyArgument);
  return program;
}

}  // namespace weir::fuzz
