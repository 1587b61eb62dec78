// What it costs to cross between compiled code and its host, beside the nearest thing in C++.
#include <algorithm>
#include <chrono>
#include <functional>

#include "bench/support.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/engine.h"

namespace weir::bench {
namespace {

constexpr int kRounds = 7;

// Each callee gives its argument plus one.
constexpr std::string_view kCallees = R"(
extern @compiled(i64) -> i64
extern @leaf(i64) -> i64 leaf
extern @host(i64) -> i64
global @exception: ref
func @next(%x: i64) -> i64 noinline {
  %r = add %x, 1
  return %r
}
func @exits(%x: i64) -> i64 noinline {
  exit 1(%x, %x, %x, %x)
}
func @throws(%depth: i64) -> i64 noinline {
  %last = cmp.eq %depth, 1
  branch %last, fail, deeper
fail:
  %e = load_global @exception
  throw %e
deeper:
  %less = sub %depth, 1
  %r = call @throws(%less)
  %s = add %r, %depth
  return %s
}
func @catches(%x: i64, %depth: i64) -> i64 noinline {
  %r = call @throws(%depth), catch handler
  return 0
handler(%e: ref):
  %s = add %x, 1
  return %s
}
)";

constexpr std::string_view kLoop = R"(
func @"{0}"(%count: i64) -> i64 {{
  jump loop(0)
loop(%i: i64):
  %next = call @{0}
  %more = cmp.lt %next, %count
  branch %more, loop(%next), done
done:
  return %next
}}
)";

struct CompiledRow {
  std::string_view name;
  std::string_view call;
};
constexpr std::array<CompiledRow, 7> kCompiledRows = {{
    {"direct call", "next(%i)"},
    {"extern, bound to compiled code", "compiled(%i)"},
    {"extern, leaf C function", "leaf(%i)"},
    {"extern, C function that may collect", "host(%i)"},
    {"side exit with 4 values", "exits(%i)"},
    {"throw through 1 frame", "catches(%i, 1)"},
    {"throw through 10 frames", "catches(%i, 10)"},
}};

[[gnu::noinline]] int64_t next(int64_t x) { return x + 1; }

[[gnu::noinline]] int64_t throwFrom(int64_t depth) {
  if (depth == 1) throw depth;
  int64_t (*volatile recurse)(int64_t) = throwFrom;
  return recurse(depth - 1) + depth;
}

/// `run` does its work so many times, and says how many it did.
void report(std::string_view name, double seconds, const std::function<int64_t(int64_t)>& run) {
  const auto time = [&](int64_t count) {
    const auto start = std::chrono::steady_clock::now();
    if (run(count) != count) fail(fmt::format("{} gave a wrong result", name));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  int64_t count = 1;
  while (time(count) < seconds) count *= 2;
  std::array<double, kRounds> times{};
  for (double& each : times) each = time(count);
  std::ranges::sort(times);
  fmt::print("{:<40}{:>10.1f} ns\n", name, times[kRounds / 2] * 1e9 / static_cast<double>(count));
}

template <typename Step>
auto repeating(Step step) {
  return [step](int64_t count) {
    int64_t done = 0;
    for (int64_t i = 0; i < count; ++i) done = step(done);
    return done;
  };
}

void runAll(double seconds) {
  const auto model = preset::createModel({.collector = preset::Collector::None});
  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model->entries) {
    bindings[entry.name] = [](void*, uint64_t, uint64_t, uint64_t) -> uint64_t {
      fail("the code took a slow path");
    };
  }
  const auto engine = orExit(Engine::create(*model, bindings));
  engine->setHooks(
      {.onSideExit = [](void*, const SideExit& exit) { return exit.frames[0].values[3] + 1; }});
  std::string source(kCallees);
  for (const CompiledRow& row : kCompiledRows) source += fmt::format(kLoop, row.call);
  Module module = orExit(parseModule(*model, source));
  const auto code = orExit(engine->compile(module));
  const FunctionId callee = functionNamed(module, "next");
  orExit(orExit(engine->symbol("compiled"))->bind(*code, callee));
  for (const std::string_view name : {"leaf", "host"}) {
    orExit(orExit(engine->symbol(name))->bind(reinterpret_cast<const void*>(next)));
  }
  uint64_t exception = 0;
  *orExit(engine->symbol("exception"))->storage() = reinterpret_cast<uint64_t>(&exception);

  preset::Thread thread;
  const auto entryOf = [&](FunctionId function) {
    return std::bit_cast<int64_t (*)(void*, int64_t)>(orExit(code->entryPoint(function)));
  };
  report("entry point", seconds,
         repeating([&, entry = entryOf(callee)](int64_t x) { return entry(&thread, x); }));
  report("invoke", seconds, repeating([&](uint64_t x) {
           return static_cast<int64_t>(code->invoke(&thread, callee, {&x, 1}).bits);
         }));
  for (const CompiledRow& row : kCompiledRows) {
    const auto entry = entryOf(functionNamed(module, row.call));
    report(row.name, seconds, [&](int64_t count) { return entry(&thread, count); });
  }

  int64_t (*volatile pointer)(int64_t) = next;
  report("C++: call through a pointer", seconds, repeating([&](int64_t x) { return pointer(x); }));
  for (const int64_t depth : {1, 10}) {
    report(fmt::format("C++: throw through {} frame{}", depth, depth == 1 ? "" : "s"), seconds,
           repeating([depth](int64_t x) {
             try {
               return throwFrom(depth);
             } catch (int64_t one) {
               return x + one;
             }
           }));
  }
  report("create and destroy an engine", seconds, repeating([&](int64_t x) {
           return orExit(Engine::create(*model, bindings)) ? x + 1 : 0;
         }));
}

}  // namespace
}  // namespace weir::bench

int main(int count, char** arguments) {
  const bool isQuick = count == 2 && std::string_view(arguments[1]) == "--quick";
  if (count > 1 && !isQuick) weir::bench::fail("usage: call_bench [--quick]");
  weir::bench::runAll(isQuick ? 1e-4 : 0.02);
}
