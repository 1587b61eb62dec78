// What the embedding API costs: a first compile, compiles from C and from C++, and calls.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <vector>

#include <fmt/core.h>

#include "bench/api/build_in_c.h"
#include "bench/support.h"
#include "weir/weir.h"

namespace weir::jit {
namespace {

using bench::fail;
using bench::orExit;
using Clock = std::chrono::steady_clock;

constexpr int kInstructionsPerStep = 7;

double microsecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median microseconds of one run of each contender. They take turns.
std::vector<double> race(const std::vector<std::function<void()>>& contenders, int rounds,
                         int runs) {
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      const Clock::time_point start = Clock::now();
      for (int run = 0; run < runs; ++run) contenders[i]();
      times[i].push_back(microsecondsSince(start) / runs);
    }
  }
  std::vector<double> medians(times.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

/// A loop over a list, with `steps` nodes in each turn.
Module buildInCpp(const Model& model, int steps) {
  Module module(model);
  const Struct node = module.addStruct("Node", {{"next", Type::Ref}, {"value", Type::I64}});
  const Field next = module.field(node, "next");
  const Field value = module.field(node, "value");

  Builder b(module, module.addFunction("walk", {Type::Ref}, Type::I64));
  const Variable at = b.newVariable(Type::Ref);
  const Variable sum = b.newVariable(Type::I64);
  const Block loop = b.newBlock();
  const Block done = b.newBlock();
  b.set(at, b.parameter(0));
  b.jump(loop);
  b.switchTo(loop);
  for (int i = 0; i < steps; ++i) {
    const Block more = b.newBlock();
    const Value here = b.get(at);
    b.branch(b.compare(Condition::Eq, here, b.null()), done, more);
    b.switchTo(more);
    const Value old = b.load(value, here);
    const Value scaled = b.mul(old, b.i64(i + 3));
    const Value total = b.add(b.get(sum), scaled);
    b.store(value, here, total);
    b.set(sum, total);
    b.set(at, b.load(next, here));
  }
  b.jump(loop);
  b.switchTo(done);
  b.ret(b.get(sum));
  orExit(b.finish());
  return module;
}

uint64_t compileInCpp(Engine& engine, int steps) {
  return orExit(engine.compile(buildInCpp(engine.model(), steps))).statistics().codeSize;
}

uint64_t neverRuns(void*, uint64_t, uint64_t, uint64_t) { fail("a slow path ran"); }

RuntimeBindings bindingsFor(const Model& model) {
  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model.entries()) bindings.emplace(entry.name, neverRuns);
  return bindings;
}

/// Prints the times at which a process has its model, its engine and its first code.
void timeFirstCompile(bool hasCollector) {
  const Clock::time_point start = Clock::now();
  const Model model = hasCollector ? orExit(Model::preset({})) : Model();
  const double modelTime = microsecondsSince(start);
  Engine engine = orExit(Engine::create(model, {.bindings = bindingsFor(model)}));
  const double engineTime = microsecondsSince(start);
  const Code code = orExit(engine.compile(buildInCpp(model, 1)));
  const double codeTime = microsecondsSince(start);
  fmt::print("{} {} {}\n", modelTime, engineTime, codeTime);
}

void reportFirstCompile(int processes) {
  fmt::print("First compile in a new process, median us  {:>8} {:>8} {:>8} {:>8}\n", "model",
             "engine", "function", "all");
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  setenv("WEIR_API_BENCH", self.c_str(), 1);
  for (const std::string_view name : {"plain", "shenandoah"}) {
    std::array<std::vector<double>, 4> times;
    for (int i = 0; i < processes; ++i) {
      FILE* child = popen(fmt::format("\"$WEIR_API_BENCH\" --first={}", name).c_str(), "r");
      double model = 0;
      double engine = 0;
      double code = 0;
      if (child == nullptr || std::fscanf(child, "%lf %lf %lf", &model, &engine, &code) != 3 ||
          pclose(child) != 0) {
        fail("a child process failed");
      }
      times[0].push_back(model);
      times[1].push_back(engine - model);
      times[2].push_back(code - engine);
      times[3].push_back(code);
    }
    fmt::print("  {:<40} {:8.0f} {:8.0f} {:8.0f} {:8.0f}\n", name, median(times[0]),
               median(times[1]), median(times[2]), median(times[3]));
  }
}

void check(weir_error* error) {
  if (error != nullptr) fail(weir_error_message(error));
}

void reportCompileSpeed(int rounds) {
  const Model model = orExit(Model::preset({}));
  const RuntimeBindings bindings = bindingsFor(model);
  Engine engine = orExit(Engine::create(model, {.bindings = bindings}));
  std::vector<weir_binding> bindingsInC;
  for (const auto& [entry, function] : bindings) bindingsInC.push_back({entry.c_str(), function});
  const weir_engine_options options{.bindings = bindingsInC.data(),
                                    .binding_count = bindingsInC.size()};
  weir_model* modelInC = nullptr;
  weir_engine* engineInC = nullptr;
  check(weir_model_preset(nullptr, &modelInC));
  check(weir_engine_new(modelInC, &options, &engineInC));

  fmt::print("\nBuild, compile and free, shenandoah, us    {:>8} {:>8} {:>8} {:>8}\n", "C++", "C",
             "C / C++", "builder");
  for (const int steps : {1, 10, 100}) {
    if (compileInCpp(engine, steps) != compileInC(modelInC, engineInC, steps)) {
      fail("the two APIs made different code");
    }
    const std::vector<double> times =
        race({[&] { compileInCpp(engine, steps); }, [&] { compileInC(modelInC, engineInC, steps); },
              [&] { buildInCpp(engine.model(), steps); }},
             rounds, 200 / steps);
    fmt::print("  {:<40} {:8.1f} {:8.1f} {:8.2f} {:8.1f}\n",
               fmt::format("{} instructions", (steps * kInstructionsPerStep) + 3), times[0],
               times[1], times[1] / times[0], times[2]);
  }
  weir_engine_free(engineInC);
  weir_model_free(modelInC);
}

int64_t addInCpp(void*, int64_t a, int64_t b) { return a + b; }

void reportCalls(int rounds) {
  constexpr int kCalls = 100000;
  Engine engine = orExit(Engine::create(Model()));
  const Code code = orExit(engine.compile(orExit(Module::parse(
      engine.model(), "func @add(%a: i64, %b: i64) -> i64 {\n %c = add %a, %b\n return %c\n}"))));
  const Function add = code.find("add");
  FrameAnchor thread;
  const auto counting = [](auto call) {
    return [call] {
      int64_t sum = 0;
      for (int i = 0; i < kCalls; ++i) sum = call(sum);
      if (sum != kCalls) fail("a call gave a wrong result");
    };
  };
  const auto through = [&](int64_t (*function)(void*, int64_t, int64_t)) {
    return counting([&thread, function](int64_t sum) {
      auto* volatile opaque = function;
      return opaque(&thread, sum, 1);
    });
  };
  const std::vector<double> times =
      race({through(addInCpp), through(orExit(code.entry<int64_t, int64_t, int64_t>(add))),
            counting([&](uint64_t sum) { return code.invoke(&thread, add, {sum, 1})->bits; })},
           rounds, 1);
  fmt::print("\nOne call that adds two integers, ns\n");
  const std::array names = {"a C++ function, through a pointer", "the C entry point", "invoke"};
  for (size_t i = 0; i < names.size(); ++i) {
    fmt::print("  {:<40} {:8.1f}\n", names[i], times[i] * 1000 / kCalls);
  }
}

}  // namespace
}  // namespace weir::jit

int main(int count, char** arguments) {
  using namespace weir::jit;
  const std::string_view mode = count > 1 ? arguments[1] : "";
  if (mode == "--first=plain" || mode == "--first=shenandoah") {
    timeFirstCompile(mode != "--first=plain");
    return 0;
  }
  if (count > 2 || (count == 2 && mode != "--quick")) fail("usage: api_bench [--quick]");
  const int rounds = mode == "--quick" ? 1 : 101;
  reportFirstCompile(rounds);
  reportCompileSpeed(rounds);
  reportCalls(rounds);
}
