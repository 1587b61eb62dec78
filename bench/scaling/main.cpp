// scaling_bench: processor time and peak memory for each input instruction, from text to machine
// code, as programs grow. Each compile has a process of its own, with capped time and memory, and
// with a stack far too small for a pass that recurses on the depth of its input.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <ctime>
#include <fstream>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <llvm/Support/CommandLine.h>

#include "bench/scaling/shapes.h"
#include "bench/support.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/generate_code.h"
#include "jit/targets.h"

namespace weir::bench {
namespace {

namespace cl = llvm::cl;
using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr rlim_t kStackBytes = rlim_t{256} << 10;

struct CommandLine {
  cl::OptionCategory category{"Benchmark"};
  cl::opt<std::string> filter{"filter", cl::desc("shapes whose name matches"),
                              cl::value_desc("regex"), cl::cat(category)};
  cl::list<unsigned> sizes{
      "sizes", cl::desc("in instructions; default: 10000,100000,1000000"), cl::CommaSeparated,
      cl::list_init<unsigned>({10'000, 100'000, 1'000'000}), cl::cat(category)};
  cl::opt<std::string> collector{"gc", cl::desc("default: shenandoah"), cl::init("shenandoah"),
                                 cl::cat(category)};
  cl::opt<std::string> target{
      "target", cl::desc("default: the host"),
      cl::init(std::string(nameIn(backend::kArchitectureNames, backend::kHostArchitecture))),
      cl::cat(category)};
  cl::opt<unsigned> rounds{"rounds", cl::desc("the best counts; default: 3"), cl::init(3),
                           cl::cat(category)};
  cl::opt<unsigned> seconds{"seconds", cl::desc("for one compile; default: 120"), cl::init(120),
                            cl::cat(category)};
  cl::opt<unsigned> memory{"memory", cl::desc("for one compile; default: 6144"),
                           cl::value_desc("MiB"), cl::init(6144), cl::cat(category)};
  cl::opt<bool> phases{"phases", cl::desc("also print the time of each phase"), cl::cat(category)};
};

/// For each input instruction.
struct Cost {
  double nanoseconds = 0;
  double bytes = 0;
  double codeBytes = 0;  // 0 if the program was refused.
};

/// A line of /proc/self/status, in bytes.
double memoryStatus(std::string_view key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

Cost compile(const CommandLine& options, const Shape& shape, unsigned size) {
  const auto architecture =
      choice<backend::Architecture>("target", backend::kArchitectureNames, options.target);
  const auto model = preset::createModel(
      {.collector = choice<preset::Collector>("gc", preset::kCollectorNames, options.collector)});
  const auto run = [&](const std::string& text, PhaseTimes* times) {
    Module module = [&] {
      const PhaseTimes::Scope scope(times, "parse");
      return orExit(parseModule(*model, text));
    }();
    return generateCode(module, *orExit(targetFor(architecture)), defaultCpu(architecture),
                        {.pipeline = {.times = times}});
  };
  // This pages the compiler in, which would otherwise flatter the growth from the smallest size.
  orExit(run(shape.write(8), nullptr));
  const std::string text = shape.write(size / shape.instructionsPerUnit);
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const double before = memoryStatus("VmRSS:");

  PhaseTimes times;
  const std::clock_t start = std::clock();
  const auto objects = run(text, options.phases ? &times : nullptr);
  const Nanoseconds time =
      std::chrono::duration<double>(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  double codeBytes = 0;
  if (objects.ok()) {
    for (const backend::ObjectCode& object : *objects)
      codeBytes += static_cast<double>(object.bytes.size());
  } else if (!absl::IsResourceExhausted(objects.status())) {
    orExit(objects.status());
  }
  for (const auto& [phase, spent] : times.entries()) {
    if (spent * 50 > time) fmt::print(" {} {:.0f}", phase, Nanoseconds(spent).count() / size);
  }
  if (options.phases) fmt::print("\n");
  return {time.count() / size, (memoryStatus("VmHWM:") - before) / size, codeBytes / size};
}

void cap(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

/// Says why if the process did not finish.
absl::StatusOr<Cost> compileApart(const CommandLine& options, const Shape& shape, unsigned size) {
  std::array<int, 2> ends{};
  if (std::fflush(stdout) != 0 || pipe(ends.data()) != 0) fail("cannot make a pipe");
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  Cost cost;
  if (child == 0) {
    cap(RLIMIT_STACK, kStackBytes);
    // A sanitizer reserves far more addresses than it uses.
    if (LLVM_ADDRESS_SANITIZER_BUILD + LLVM_THREAD_SANITIZER_BUILD == 0)
      cap(RLIMIT_AS, rlim_t{options.memory} << 20);
    cap(RLIMIT_CPU, options.seconds);
    cost = compile(options, shape, size);
    std::exit(write(ends[1], &cost, sizeof cost) == sizeof cost ? 0 : 1);
  }
  close(ends[1]);
  const bool isComplete = read(ends[0], &cost, sizeof cost) == sizeof cost;
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (isComplete) return cost;
  return absl::AbortedError(WIFSIGNALED(status) ? sigdescr_np(WTERMSIG(status)) : "failed");
}

/// Returns whether every compile ended, with code or with a refusal.
bool report(const CommandLine& options, const Shape& shape) {
  std::optional<Cost> previous;
  for (const unsigned size : options.sizes) {
    std::optional<Cost> best;
    for (unsigned round = 0; !best || round < options.rounds; ++round) {
      const absl::StatusOr<Cost> cost = compileApart(options, shape, size);
      if (!cost.ok()) {
        fmt::print("{:<16} {:>12} {}\n", shape.name, size, std::string(cost.status().message()));
        return false;
      }
      if (!best || cost->nanoseconds < best->nanoseconds) best = *cost;
    }
    const auto growth = [&](double Cost::* measure) {
      return previous ? fmt::format("{:.2f}x", (*best).*measure / (*previous).*measure) : "";
    };
    fmt::print("{:<16} {:>12} {:>8.0f} {:>7} {:>8.0f} {:>7} {:>8}\n", shape.name, size,
               best->nanoseconds, growth(&Cost::nanoseconds), best->bytes, growth(&Cost::bytes),
               best->codeBytes == 0 ? "refused" : fmt::format("{:.0f}", best->codeBytes));
    previous = best;
  }
  return true;
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  using namespace weir::bench;
  CommandLine options;  // NOLINT(misc-const-correctness): parsing sets it.
  llvm::cl::HideUnrelatedOptions(options.category);
  llvm::cl::ParseCommandLineOptions(argc, argv,
                                    "How compile time and memory grow with the input\n");
  const llvm::Regex filter = filterPattern(options.filter);
  fmt::print("{:<16} {:>12} {:>8} {:>7} {:>8} {:>7} {:>8}\n", "shape", "instructions", "ns each",
             "growth", "B each", "growth", "B code");
  bool isComplete = true;
  for (const Shape& shape : allShapes()) {
    if (filter.match(shape.name)) isComplete &= report(options, shape);
  }
  return isComplete ? 0 : 1;
}
