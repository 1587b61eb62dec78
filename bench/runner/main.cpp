// workload_runner: Weir's side of the races on bench/programs/. See docs/benchmarks.md.
#include <algorithm>
#include <deque>
#include <iostream>
#include <random>
#include <sstream>

#include <llvm/Support/CommandLine.h>

#include "bench/runner/workload.h"
#include "bench/support.h"
#include "jit/api/engine_state.h"
#include "runtime/host_access.h"
#include "tools/common/choice.h"
#include "tools/common/shared_flags.h"
#include "tools/common/statistics.h"

namespace weir::bench {
namespace {

namespace cl = llvm::cl;
using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;

enum class Mode : uint8_t { Time, Serve, Compile, Count, Text, Assembly };
constexpr std::array<std::string_view, 6> kModeNames = {"time",  "serve", "compile",
                                                        "count", "ir",    "asm"};
enum class LlvmInput : uint8_t { Lowered, Optimised };
constexpr std::array<std::string_view, 2> kLlvmInputNames = {"lowered", "optimised"};

// Each covers a page, and so every set of the first-level caches.
constexpr size_t kMostCodePadding = 64;
constexpr size_t kMostHeapPadding = 4096;
constexpr int32_t kTouchedAtOnce = 16 << 10;
constexpr unsigned kCompileRounds = 20;
constexpr int32_t kCountedBatches = 16;

struct CommandLine {
  tools::SharedFlags shared;
  cl::OptionCategory category{"Benchmark"};
  cl::list<std::string> classes{cl::Positional, cl::OneOrMore, cl::desc("package.Class..."),
                                cl::cat(category)};
  tools::Choice<Mode> mode{"mode", kModeNames, cl::desc("default: time"), cl::cat(category)};
  tools::Choice<LlvmInput> llvm{"llvm", kLlvmInputNames,
                                cl::desc("once warm, run LLVM's code for such input"),
                                cl::cat(category)};
  cl::opt<uint32_t> hot{"hot", cl::desc("as for weirjvm"), cl::init(jvm::VmOptions().hotAfter),
                        cl::cat(category)};
  cl::opt<double> seconds{"seconds", cl::desc("how long to time each; default: 0.3"), cl::init(0.3),
                          cl::cat(category)};
  cl::opt<std::string> method{"method", cl::desc("what ir and asm show; default: the kernel"),
                              cl::value_desc("Class.method"), cl::cat(category)};
};

// A heap is set up while idle, whichever phase is held afterwards.
jvm::VmOptions vmOptions(const tools::SharedOptions& shared, uint32_t hotAfter) {
  jvm::VmOptions options{{WEIR_BENCH_CLASSES, jvm::builtJavaBase()},
                         shared.runtime,
                         shared.target,
                         shared.compile,
                         hotAfter};
  if (options.runtime.heldPhase) options.runtime.heldPhase = runtime::HeldPhase::Idle;
  return options;
}

class Runner {
 public:
  explicit Runner(const CommandLine& options)
      : options_(options),
        shared_(orExit(options.shared.read())),
        mode_(options.mode.get().value_or(Mode::Time)),
        vm_(vmOptions(shared_, options.hot)) {
    std::mt19937_64 random(shared_.runtime.seed);
    if (mode_ == Mode::Time || mode_ == Mode::Serve) touchHeap();
    padCode(random() % kMostCodePadding);
    for (const std::string& name : options.classes) {
      workloads_.emplace_back(vm_, name, static_cast<int32_t>(random() % kMostHeapPadding));
    }
    if (const auto phase = shared_.runtime.heldPhase; phase && phase != runtime::HeldPhase::Idle) {
      orExit(vm_.mutator().runtime().holdPhase(*phase));
    }
  }

  void run() {
    if (mode_ == Mode::Serve) return serve();
    for (JavaWorkload& workload : workloads_) {
      uint32_t sum = 0;
      warm(workload, static_cast<int32_t>(2 * options_.hot), sum);
      if (mode_ == Mode::Time) time(workload);
      if (mode_ == Mode::Count) count(workload);
      if (mode_ == Mode::Text || mode_ == Mode::Assembly) show(workload);
    }
    if (mode_ == Mode::Compile) timeCompiles();
    if (shared_.gcStatistics) tools::printStatistics(vm_.mutator().runtime().statistics());
  }

 private:
  // As HotSpot's AlwaysPreTouch does, so that no round pays for fresh pages.
  void touchHeap() {
    std::vector<runtime::Handle> kept;  // Or a collection would hand the same pages out again.
    while (kept.size() < shared_.runtime.heapSize / kTouchedAtOnce * 15 / 16) {
      kept.emplace_back(
          vm_.mutator().runtime(),
          runtime::HostAccess(vm_.mutator()).allocateArray(Type::U8, kTouchedAtOnce - 64));
    }
    kept.clear();
    vm_.mutator().runtime().collectFully();
  }

  void padCode(size_t functions) {
    const jit::Module filler = orExit(
        jit::Module::parse(vm_.engine().model(), "func @padding() {\nentry:\n  return\n}\n"));
    while (padding_.size() < functions) padding_.push_back(orExit(vm_.engine().compile(filler)));
  }

  void warm(JavaWorkload& workload, int32_t batches, uint32_t& sum) const {
    workload.warm(batches, sum);
    if (const std::optional<LlvmInput> input = options_.llvm.get()) {
      workload.handToLlvm(input == LlvmInput::Lowered ? PassList{}
                                                      : defaultPasses(BarrierMode::Coalesced));
    }
  }

  /// Answers the requests that bench/driver/race.py describes.
  void serve() {
    for (std::string line; std::getline(std::cin, line);) {
      std::string request;
      std::string name;
      int32_t batches = 0;
      int32_t rounds = 0;
      std::istringstream(line) >> request >> name >> batches >> rounds;
      const auto workload = std::ranges::find(workloads_, name, &JavaWorkload::name);
      if (workload == workloads_.end()) fail(fmt::format("no such workload: '{}'", line));
      uint32_t sum = 0;
      std::vector<int64_t> reply(1);
      if (request == "warm") {
        warm(*workload, batches, sum);
        reply.push_back(workload->operations());
      } else if (request == "time") {
        for (; rounds > 0; --rounds) reply.push_back(workload->time(batches, sum).count());
      } else if (request == "digest") {
        sum = workload->digest();
      } else {
        fail(fmt::format("no such request: '{}'", line));
      }
      reply.front() = static_cast<int32_t>(sum);
      fmt::print("[{}]\n", fmt::join(reply, ", "));
      std::fflush(stdout);
    }
  }

  void time(JavaWorkload& workload) const {
    uint32_t sum = 0;
    int32_t batches = 1;
    while (workload.time(batches, sum) < 200us) batches *= 2;
    nanoseconds best = nanoseconds::max();
    nanoseconds total{};
    double rounds = 0;
    do {
      const nanoseconds elapsed = workload.time(batches, sum);
      best = std::min(best, elapsed);
      total += elapsed;
      ++rounds;
    } while (total < std::chrono::duration<double>(options_.seconds));
    const double operations = static_cast<double>(batches) * workload.operations();
    fmt::print("{:<28} ns per operation: best {:8.2f}, mean {:8.2f}\n", workload.name(),
               static_cast<double>(best.count()) / operations,
               static_cast<double>(total.count()) / operations / rounds);
  }

  void count(JavaWorkload& workload) {
    const Engine& engine = *jit::Internals::stateOf(vm_.engine())->engine;
    if (!engine.isSimulated()) fail("--mode=count needs a --target that is simulated");
    uint32_t sum = 0;
    const uint64_t before = engine.simulatedInstructions();
    workload.time(kCountedBatches, sum);
    const auto executed = static_cast<double>(engine.simulatedInstructions() - before);
    fmt::print("{} {:.2f} {}\n", workload.name(),
               executed / kCountedBatches / workload.operations(), sum);
  }

  void show(JavaWorkload& workload) {
    jvm::Method& method =
        options_.method.empty() ? workload.subject() : vm_.classes().findMethod(options_.method);
    const jit::Module module = vm_.translate(method, {.mayProfileAgain = true}).module;
    fmt::print("{}", orExit(mode_ == Mode::Text
                                ? module.print()
                                : jit::compileToAssembly(module, shared_.target, shared_.compile)));
  }

  /// Prints, for each compile, the nanoseconds in weirjvm and in Weir, and the hot and total bytes.
  /// The methods take turns, so that the branch predictor cannot learn its way through one.
  void timeCompiles() {
    for (unsigned round = 0; round < kCompileRounds; ++round) {
      for (const JavaWorkload& workload : workloads_) {
        const Clock::time_point start = Clock::now();
        const jvm::Unit unit = vm_.translate(workload.subject(), {.mayProfileAgain = true});
        const Clock::time_point built = Clock::now();
        const jit::Code code = orExit(vm_.engine().compile(unit.module, shared_.compile));
        const nanoseconds compiling = Clock::now() - built;
        fmt::print("{} {} {} {} {}\n", workload.name(), nanoseconds(built - start).count(),
                   compiling.count(), code.statistics().hotCodeSize, code.statistics().codeSize);
      }
    }
  }

  const CommandLine& options_;
  tools::SharedOptions shared_;
  Mode mode_;
  jvm::Vm vm_;
  std::vector<jit::Code> padding_;
  std::deque<JavaWorkload> workloads_;
};

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  weir::bench::CommandLine options;
  llvm::cl::HideUnrelatedOptions(
      {&options.category, &options.shared.compiler, &options.shared.collector});
  llvm::cl::ParseCommandLineOptions(argc, argv, "runs workloads of bench/programs/ on Weir\n");
  try {
    weir::bench::Runner(options).run();
  } catch (const weir::tools::UsageError& error) {
    weir::bench::fail(error.message);
  } catch (const std::runtime_error& error) {
    weir::bench::fail(error.what());
  }
}
