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

constexpr std::string_view kOnTrap = R"(
func @on_trap(%kind: i32, %line: i32) -> ref {
entry:
  %exception = new Node
  %place = shl %line, 4
  %both = or %place, %kind
  %id = zext.i64 %both
  store Node.id %exception, %id
  return %exception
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
  plan.nextFrame = 1;
  return plan;
}

Kind anyParameter(const Plan& plan, Random& random) {
  return random.among({kI32, kI64, kBool, Kind::scalar(Type::F32), Kind::scalar(Type::F64),
                       Kind::scalar(Type::F64), kNode, kNode, kOptionalNode,
                       Kind::arrayOf(Type::Ref), Kind::arrayOf(random.among(plan.storages))});
}

Callee makeCallee(std::string name, const Plan& plan, Random& random) {
  Callee callee{.name = std::move(name)};
  callee.parameters.resize(random.between(0, random.percent(30) ? 30 : 4));
  for (Kind& kind : callee.parameters) kind = anyParameter(plan, random);
  callee.result = random.percent(80) ? std::optional(anyParameter(plan, random)) : std::nullopt;
  callee.isRecursive = random.percent(25);
  callee.attribute = random.among({"", "", "noinline", "noinline", "inline", "inline", "private"});
  callee.mayTrap = random.percent(50);
  return callee;
}

Callee makeChecksum(const Plan& plan, Random& random) {
  Callee checksum = makeCallee(fmt::format("weir_checksum{}", plan.checksums.size()), plan, random);
  if (!checksum.result || checksum.result->form != Kind::Form::Scalar) checksum.result = kI32;
  checksum.attribute = random.among({"", "leaf"});
  return checksum;
}

/// The function, and those that finish its side exits.
std::string generateFunction(Callee& callee, int size, Plan& plan, Random& random) {
  FunctionGenerator generator(plan, random.next());
  std::string text = generator.function(callee, size);
  Plan plain = plan;
  plain.callees.clear();
  plain.nextFrame = 0;
  for (Callee resumer : generator.resumers()) {
    text += FunctionGenerator(plain, random.next()).function(resumer, random.between(0, 6));
    callee.cost += resumer.cost;
    ++plan.nextFrame;
  }
  return text;
}

}  // namespace

Program generateProgram(uint64_t seed, Style style, int size) {
  Random random(Random(seed).next());
  Plan plan = makePlan(style, random);
  const auto generator = [&] { return FunctionGenerator(plan, random.next()); };

  Program program{.subject = FunctionGenerator::structs(plan)};
  if (plan.isAdversarial()) {
    program.subject += generator().globals();
    if (random.percent(50)) program.subject += kOnTrap;
    for (int count = random.between(1, 2); count > 0; --count) {
      plan.checksums.push_back(makeChecksum(plan, random));
      program.subject += FunctionGenerator::declareChecksum(plan.checksums.back());
    }
    for (int count = random.between(0, 3); count > 0; --count) {
      Callee callee = makeCallee(fmt::format("f{}", plan.callees.size()), plan, random);
      const int calleeSize = random.between(1, std::max(size / 4, 1));
      program.subject += FunctionGenerator::routesTo(callee);
      program.subject += generateFunction(callee, calleeSize, plan, random);
      plan.callees.push_back(callee);
      size -= calleeSize;
    }
  } else {
    program.subject += kCallee;
    plan.callees.push_back({.name = "callee", .parameters = {kI32}, .result = kI32, .cost = 2});
  }
  Callee body{.name = "body", .attribute = "noinline"};
  program.subject += generateFunction(body, size, plan, random);

  program.harness = generator().setup();
  program.harness += generator().digestNode();
  program.harness += generator().digest();
  program.harness += fmt::format(kMain, kBodyArgument);
  return program;
}

}  // namespace weir::fuzz
