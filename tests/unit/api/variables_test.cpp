// Variables, against a direct evaluation of random control flow, most of it irreducible.
#include <algorithm>
#include <numeric>
#include <random>

#include "tests/unit/api/fixture.h"

namespace weir::jit {
namespace {

constexpr uint32_t kVariables = 5;
constexpr uint32_t kFuel = 40;

/// Each block makes some assignments, then uses up fuel and goes one of two ways.
struct Plan {
  struct Assignment {
    uint32_t to;
    uint32_t left;
    uint32_t right;
    uint32_t constant;  // 0 makes it a copy of `left`.
  };
  struct Step {
    std::vector<Assignment> assignments;
    uint32_t tested;
    std::array<uint32_t, 2> next;
  };

  explicit Plan(std::mt19937& random) : steps(2 + (random() % 12)) {
    const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
    for (Step& step : steps) {
      step = {{}, below(kVariables), {below(steps.size()), below(steps.size())}};
      for (uint32_t count = below(3); count != 0; --count) {
        step.assignments.push_back(
            {below(kVariables), below(kVariables), below(kVariables), below(4)});
      }
    }
  }

  uint32_t evaluate(uint32_t argument) const {
    std::array<uint32_t, kVariables> values{argument};
    for (uint32_t at = 0, fuel = kFuel;;
         at = steps[at].next[(values[steps[at].tested] + fuel) & 1]) {
      for (const auto& [to, left, right, constant] : steps[at].assignments) {
        values[to] = constant == 0 ? values[left] : (values[left] * 3) + values[right] + constant;
      }
      if (--fuel == 0) break;
    }
    return std::accumulate(values.begin(), values.end(), 0U,
                           [](uint32_t sum, uint32_t value) { return (sum * 31) + value; });
  }

  std::vector<Step> steps;
};

/// Visits the blocks in random order, adding one piece each time.
void build(Builder& b, const Plan& plan, std::mt19937& random) {
  std::array<Variable, kVariables> variables;
  std::ranges::generate(variables, [&] { return b.newVariable(Type::I32); });
  const Variable fuel = b.newVariable(Type::I32);
  std::vector<Block> blocks(plan.steps.size());
  std::ranges::generate(blocks, [&] { return b.newBlock(); });
  b.set(variables[0], b.parameter(0));
  b.set(fuel, b.i32(kFuel));
  b.jump(blocks[0]);

  const Block done = b.newBlock();
  b.switchTo(done);
  Value sum = b.i32(0);
  for (const Variable variable : variables) sum = b.add(b.mul(sum, b.i32(31)), b.get(variable));
  b.ret(sum);

  std::vector<size_t> visits;
  for (size_t i = 0; i < blocks.size(); ++i) {
    visits.insert(visits.end(), plan.steps[i].assignments.size() + 1, i);
  }
  std::ranges::shuffle(visits, random);
  std::vector<size_t> progress(blocks.size());
  for (const size_t i : visits) {
    const Plan::Step& step = plan.steps[i];
    b.switchTo(blocks[i]);
    if (progress[i] < step.assignments.size()) {
      const auto [to, left, right, constant] = step.assignments[progress[i]++];
      Value value = b.get(variables[left]);
      if (constant != 0) {
        value = b.add(b.add(b.mul(value, b.i32(3)), b.get(variables[right])),
                      b.constant(Type::I32, constant));
      }
      b.set(variables[to], value);
      continue;
    }
    const Block choice = b.newBlock();
    b.set(fuel, b.sub(b.get(fuel), b.i32(1)));
    b.branch(b.compare(Condition::Eq, b.get(fuel), b.i32(0)), done, choice);
    b.switchTo(choice);
    const Value bit =
        b.emit(Op::And, {b.add(b.get(variables[step.tested]), b.get(fuel)), b.i32(1)});
    b.branch(b.compare(Condition::Eq, bit, b.i32(0)), blocks[step.next[0]], blocks[step.next[1]]);
  }
}

TEST(Variables, HoldTheirLastValueInAnyControlFlow) {
  const Model model;
  Engine engine = must(Engine::create(model));
  FrameAnchor thread;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const Plan plan(random);
    Module module(model);
    const Function f = module.addFunction("f", {Type::I32}, Type::I32);
    Builder b(module, f);
    build(b, plan, random);
    must(b.finish());
    CompileOptions options = kVerified;
    if (seed % 2 == 0) options.passes = "";
    const Code code = must(engine.compile(module, options));
    for (const uint32_t argument : {0U, 1U, 0xfedcba98U}) {
      ASSERT_EQ(must(code.invoke(&thread, f, {argument})).bits, plan.evaluate(argument))
          << "seed " << seed << "\n"
          << must(module.print());
    }
  }
}

TEST(Variables, NeedNoPhiWhenSetOnceOrNotLive) {
  Module module{Model()};
  const Function f = module.addFunction("f", {Type::I32}, Type::I32);
  Builder b(module, f);
  const Variable limit = b.newVariable(Type::I32);
  const Variable i = b.newVariable(Type::I32);
  const Variable temporary = b.newVariable(Type::I32);
  const Block loop = b.newBlock();
  const Block done = b.newBlock();
  b.set(limit, b.parameter(0));
  b.set(temporary, b.i32(5));
  b.jump(loop);
  b.switchTo(loop);
  b.set(temporary, b.add(b.get(i), b.i32(1)));
  b.set(i, b.get(temporary));
  b.branch(b.compare(Condition::Lt, b.get(i), b.get(limit)), loop, done);
  b.switchTo(done);
  b.ret(b.get(temporary));
  must(b.finish());
  const ScheduledFunction scheduled = must(module.schedule(f));
  EXPECT_EQ(scheduled.blocks[1].parameters.size(), 1U);
  EXPECT_EQ(scheduled.blocks[2].parameters.size(), 0U);
}

TEST(Variables, ReachAcrossAChainTooLongForRecursion) {
  Module module{Model()};
  const Function f = module.addFunction("f", {Type::Bool, Type::I64}, Type::I64);
  Builder b(module, f);
  const Variable x = b.newVariable(Type::I64);
  b.set(x, b.i64(0));
  b.set(x, b.parameter(1));
  for (int i = 0; i < 200000; ++i) {
    const Block next = b.newBlock();
    b.branch(b.parameter(0), next, next);
    b.switchTo(next);
  }
  b.ret(b.get(x));
  must(b.finish());
  const ScheduledFunction scheduled = must(module.schedule(f));
  EXPECT_THAT(scheduled.nodes[scheduled.blocks.back().nodes.back()].inputs,
              testing::ElementsAre(scheduled.blocks.front().parameters[1]));
}

}  // namespace
}  // namespace weir::jit
