// weir_fuzz: differential testing of the whole compiler on generated programs.
#include <algorithm>
#include <chrono>
#include <filesystem>

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

#include "tests/fuzz/generator/program.h"
#include "tests/fuzz/generator/random.h"
#include "tests/fuzz/minimize.h"
#include "tools/common/choice.h"
#include "tools/common/progress.h"

namespace weir::fuzz {
namespace {

namespace cl = llvm::cl;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct CommandLine {
  cl::OptionCategory category{"Fuzzing"};
  cl::opt<uint64_t> first{"first", cl::desc("the first seed"), cl::init(1), cl::cat(category)};
  cl::opt<uint64_t> count{"count", cl::desc("how many seeds; default: 200"), cl::init(200),
                          cl::cat(category)};
  cl::opt<unsigned> seconds{"seconds", cl::desc("try seeds for this long, not up to --count"),
                            cl::cat(category)};
  cl::opt<unsigned> configurations{"configurations", cl::desc("for each seed; default: 4"),
                                   cl::init(4), cl::cat(category)};
  cl::opt<unsigned> size{"size", cl::desc("instructions in a program; default: 10 to 600"),
                         cl::cat(category)};
  cl::opt<unsigned> failures{"failures", cl::desc("stop after this many; default: 3"), cl::init(3),
                             cl::cat(category)};
  cl::opt<unsigned> shrinkSeconds{"shrink-seconds", cl::desc("for each failure; default: 30"),
                                  cl::init(30), cl::cat(category)};
  cl::opt<std::string> folder{"out", cl::desc("the folder for failures; default: ."), cl::init("."),
                              cl::cat(category)};
  tools::Choice<backend::Architecture> target{"target", backend::kArchitectureNames,
                                              cl::desc("only compiled code, and only for this"),
                                              cl::cat(category)};
  cl::opt<bool> print{"print", cl::desc("only print the first seed's program"), cl::cat(category)};
};

std::string programFor(uint64_t seed, unsigned size) {
  Random random(seed);
  const Style style = random.percent(90) ? Style::Adversarial : Style::Typical;
  const int most = random.among({40, 150, 150, 600});
  return generateProgram(seed, style, size != 0 ? static_cast<int>(size) : random.between(10, most))
      .text();
}

Failure minimizeUntil(Clock::time_point deadline, const Failure& failure) {
  return minimize(failure, [&](const std::string& program, const Configuration& configuration) {
    if (Clock::now() > deadline) return Verdict{Finding::Unusable};
    const Verdict verdict = judge(program, {&configuration, 1}, {150ms, 2s, true});
    const bool isMoot = verdict.finding == Finding::Mismatch &&
                        isSameFailure(verdict, failure.verdict) &&
                        !ignoresCollector(program, configuration);
    return isMoot ? Verdict{Finding::Unusable} : verdict;
  });
}

void report(const CommandLine& options, uint64_t seed, Failure failure) {
  fmt::print("seed {}: {}\n", seed, failure.verdict.detail);
  std::string command = "optdriver run --engine=interp --passes=";
  if (failure.verdict.finding == Finding::Unusable) {
    fmt::print(
        "  the reference cannot run it: the fault is the generator's or the interpreter's\n");
  } else {
    if (ignoresCollector(failure.program, failure.configuration)) {
      failure = minimizeUntil(Clock::now() + std::chrono::seconds(options.shrinkSeconds), failure);
    } else {
      fmt::print("  the untouched graph fails too: suspect the runtime or the interpreter\n");
    }
    command = "optdriver run " + failure.configuration.describe();
  }
  const std::string path =
      std::filesystem::path(options.folder.getValue()) / fmt::format("seed_{}.weir", seed);
  // The notes go last, so that the lines that they name stay where they are.
  llvm::ExitOnError("weir_fuzz: error: ")(llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << fmt::format("{}\n; {}\n; {} {}\n", failure.program, failure.verdict.detail, command,
                       path);
    return llvm::Error::success();
  }));
  fmt::print("  {} lines: {}\n  {} {}\n", std::ranges::count(failure.program, '\n'),
             failure.verdict.detail, command, path);
}

int run(const CommandLine& options) {
  if (options.print) {
    fmt::print("{}", programFor(options.first, options.size));
    return 0;
  }
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(options.seconds);
  const std::optional<backend::Architecture> target = options.target.get();
  if (target && !llvm::is_contained(runnableArchitectures(), *target)) {
    throw tools::UsageError{"this build cannot run code for that target"};
  }
  tools::Progress progress;
  uint64_t programs = 0;
  uint64_t traps = 0;
  unsigned failures = 0;
  while (failures < options.failures &&
         (options.seconds != 0 ? Clock::now() < deadline : programs < options.count)) {
    const uint64_t seed = options.first + programs++;
    const std::string program = programFor(seed, options.size);
    const std::vector<Configuration> configurations =
        chooseConfigurations(seed, std::max<unsigned>(options.configurations, 1), target);
    const Verdict verdict = judge(program, configurations);
    traps += verdict.finding == Finding::AgreesOnTrap ? 1 : 0;
    progress.show(fmt::format("{} programs, {} failed", programs, failures));
    if (verdict.agrees()) continue;
    ++failures;
    progress.clear();
    report(options, seed, {program, configurations[verdict.configuration], verdict});
  }
  progress.clear();
  fmt::print("{} programs from seed {}: {} ended in an expected trap, {} failed\n", programs,
             options.first.getValue(), traps, failures);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace weir::fuzz

int main(int argc, char** argv) {
  weir::fuzz::CommandLine options;
  llvm::cl::HideUnrelatedOptions(options.category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "compares compiled code with the interpreter\n");
  try {
    return weir::fuzz::run(options);
  } catch (const weir::tools::UsageError& error) {
    fmt::print(stderr, "weir_fuzz: error: {}\n", error.message);
    return 1;
  }
}
