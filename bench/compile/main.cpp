// compile_bench: the time from built IR to callable code, for Weir and for LLVM.
#include <algorithm>
#include <chrono>
#include <limits>

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/CommandLine.h>

#include "bench/compile/inputs.h"
#include "bench/compile/llvm_peer.h"
#include "bench/support.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "runtime/execution/launch.h"
#include "runtime/execution/native_program.h"

namespace weir::bench {
namespace {

namespace cl = llvm::cl;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr unsigned kWeirPassesInRound = 5;

struct CommandLine {
  cl::OptionCategory category{"Benchmark"};
  cl::opt<std::string> filter{"filter", cl::desc("rows whose name matches"),
                              cl::value_desc("regex"), cl::cat(category)};
  cl::opt<std::string> collector{"gc", cl::desc("default: shenandoah"), cl::init("shenandoah"),
                                 cl::cat(category)};
  cl::opt<unsigned> rounds{"rounds", cl::desc("the best counts; default: 3"), cl::init(3),
                           cl::cat(category)};
  cl::opt<bool> weirOnly{"weir-only", cl::desc("leave LLVM out"), cl::cat(category)};
  cl::opt<bool> json{"json", cl::desc("print a line of JSON for each row"), cl::cat(category)};
  cl::opt<double> profile{"profile", cl::desc("for a profiler: only compile, each row this long"),
                          cl::value_desc("seconds"), cl::cat(category)};
};

/// The least of several times, in microseconds.
struct Best {
  double time = std::numeric_limits<double>::infinity();
  void add(Microseconds candidate) { time = std::min(time, candidate.count()); }
};

/// Each time is for all the inputs of a set.
struct Row {
  std::string name;
  double functions = 0;
  double instructions = 0;
  double llvmInstructions = 0;
  double sourceBytes = 0;
  double printedBytes = 0;
  Best weir{}, llvmO0{}, llvmO2{}, parsing{}, printing{};
  llvm::MapVector<llvm::StringRef, Best> phases{};
};

template <typename Work>
auto timed(Microseconds& total, Work work) {
  const Clock::time_point start = Clock::now();
  auto result = work();
  total += Clock::now() - start;
  return result;
}

class Benchmark {
 public:
  explicit Benchmark(const CommandLine& options)
      : options_(options),
        collector_(choice<preset::Collector>("gc", preset::kCollectorNames, options.collector)),
        model_(preset::createModel({.collector = collector_})),
        engine_(orExit(Engine::create(*model_, runtime::Runtime::bindings()))) {
    if (options.weirOnly || options.profile > 0) return;
    llvmO0_ = std::make_unique<LlvmPeer>(LlvmLevel::O0, runtime::Runtime::bindings());
    llvmO2_ = std::make_unique<LlvmPeer>(LlvmLevel::O2, runtime::Runtime::bindings());
  }

  void profile(const InputSet& set) {
    const std::vector<Module> modules = parseAll(set);
    Best best;
    const auto end = Clock::now() + std::chrono::duration<double>(options_.profile);
    while (Clock::now() < end) best.add(compileWithWeir(modules, nullptr));
    fmt::print("{:<12}{:>10.1f} us\n", set.name, best.time / static_cast<double>(modules.size()));
  }

  Row measure(const InputSet& set) {
    Row row{.name = set.name, .functions = static_cast<double>(set.inputs.size())};
    for (const Input& input : set.inputs) {
      row.instructions += static_cast<double>(countInstructions(input.timed));
      if (llvmO2_) checkLlvm(set.name, input);  // This also warms LLVM up.
    }
    const std::vector<Module> modules = parseAll(set);
    for (unsigned round = 0; round < std::max<unsigned>(options_.rounds, 1); ++round) {
      for (unsigned pass = 0; pass < kWeirPassesInRound; ++pass) {
        row.weir.add(compileWithWeir(modules, nullptr));
        PhaseTimes times;  // Reading the clock costs time, so phases have a pass of their own.
        compileWithWeir(modules, &times);
        for (const auto& [phase, time] : times.entries()) row.phases[phase].add(time);
      }
      for (unsigned pass = 0; pass < kWeirPassesInRound; ++pass) measureText(set, row);
      if (!llvmO2_) continue;
      row.llvmO0.add(compileWithLlvm(*llvmO0_, modules, row));
      row.llvmO2.add(compileWithLlvm(*llvmO2_, modules, row));
    }
    return row;
  }

 private:
  Module parse(const std::string& text) const { return orExit(parseModule(*model_, text)); }

  std::vector<Module> parseAll(const InputSet& set) const {
    std::vector<Module> modules;
    modules.reserve(set.inputs.size());
    for (const Input& input : set.inputs) modules.push_back(parse(input.timed));
    return modules;
  }

  /// Only lowers, so that LLVM gets what Weir's optimizations get.
  static Module expanded(Module module) {
    orExit(runPipeline(module, {.passes = {}}, Stage::Expanded));
    return module;
  }

  Microseconds compileWithWeir(const std::vector<Module>& modules, PhaseTimes* times) {
    const CompileOptions options{.pipeline = {.times = times}};
    Microseconds total{};
    for (const Module& source : modules) {
      orExit(timed(total, [&] {
        Module module = source;  // As the API does, which leaves the embedder's module as it was.
        return engine_->compile(module, options);
      }));
    }
    return total;
  }

  static Microseconds compileWithLlvm(LlvmPeer& peer, const std::vector<Module>& modules,
                                      Row& row) {
    Microseconds total{};
    row.llvmInstructions = 0;
    for (const Module& module : modules) {
      const LlvmPeer::Compilation compilation = peer.compile(expanded(module));
      total += compilation.time;
      row.llvmInstructions += compilation.instructions;
    }
    return total;
  }

  void measureText(const InputSet& set, Row& row) const {
    Microseconds parsing{};
    Microseconds printing{};
    row.sourceBytes = row.printedBytes = 0;
    for (const Input& input : set.inputs) {
      const Module module = timed(parsing, [&] { return parse(input.timed); });
      const std::string text = timed(printing, [&] { return printModule(module); });
      row.sourceBytes += static_cast<double>(input.timed.size());
      row.printedBytes += static_cast<double>(text.size());
    }
    row.parsing.add(parsing);
    row.printing.add(printing);
  }

  std::unique_ptr<runtime::Runtime> idleRuntime() const {
    return orExit(runtime::Runtime::create({.collector = collector_,
                                            .refMode = model_->refs.mode,
                                            .heldPhase = runtime::HeldPhase::Idle}));
  }

  void checkLlvm(std::string_view setName, const Input& input) {
    const Module module = parse(input.whole);
    const FunctionId main = functionNamed(module, input.entry);
    const auto runtime = idleRuntime();
    const auto program = orExit(runtime::NativeProgram::create(*runtime, module));
    const Outcome expected = orExit(launch(*runtime, *program, {.entry = main})).front();
    const Module lowered = expanded(module);
    for (LlvmPeer* peer : {llvmO0_.get(), llvmO2_.get()}) {
      peer->compile(lowered);
      runtime->collectFully();  // Empties the heap, which LLVM's code must not fill.
      runtime::Mutator mutator(*runtime);
      const uint64_t result = module[main].resultType() == Type::I32
                                  ? peer->entry<uint32_t>(module[main])(&mutator.thread())
                                  : peer->entry<uint64_t>(module[main])(&mutator.thread());
      if (expected.trap || result != expected.bits) {
        fail(fmt::format("Weir and LLVM give different results in '{}'", setName));
      }
    }
  }

  const CommandLine& options_;
  preset::Collector collector_;
  std::unique_ptr<GcModel> model_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<LlvmPeer> llvmO0_;
  std::unique_ptr<LlvmPeer> llvmO2_;
};

void printHeadings(bool hasLlvm) {
  fmt::print("{:12}{:>18}{:>18}{:>16}", "", "per function", "Weir", "text, MB/s");
  if (hasLlvm) {
    fmt::print("{:>9}{:>16}{:>24}{:>16}", "LLVM", "us/instr.", "us/LLVM instruction",
               "Weir faster by");
  }
  fmt::print("\n{:<12}{:>8}{:>10}{:>8}{:>10}{:>8}{:>8}", "input", "count", "instr.", "us",
             "us/instr.", "parse", "print");
  if (hasLlvm) {
    fmt::print("{:>9}{:>8}", "instr.",
               fmt::join(std::array{"O0", "O2", "Weir", "O0", "O2", "O0", "O2"}, ""));
  }
  fmt::print("\n");
}

void printRow(const Row& row, bool hasLlvm) {
  const double weir = row.weir.time;
  const double o0 = row.llvmO0.time;
  const double o2 = row.llvmO2.time;
  fmt::print("{:<12}{:>8.0f}{:>10.0f}{:>8.0f}{:>10.3f}{:>8.1f}{:>8.1f}", row.name, row.functions,
             row.instructions / row.functions, weir / row.functions, weir / row.instructions,
             row.sourceBytes / row.parsing.time, row.printedBytes / row.printing.time);
  if (hasLlvm) {
    const double expanded = row.llvmInstructions;
    fmt::print("{:>9.0f}{:>8.1f}{:>8.1f}{:>8.3f}{:>8.2f}{:>8.1f}{:>8.1f}{:>8.1f}",
               expanded / row.functions, o0 / row.instructions, o2 / row.instructions,
               weir / expanded, o0 / expanded, o2 / expanded, o0 / weir, o2 / weir);
  }
  fmt::print("\n");
  std::fflush(stdout);
}

void printJson(const Row& row) {
  fmt::print(
      R"({{"name": "{}", "weir": {}, "O0": {}, "O2": {}, "instructions": {}, "parse": {}, "print": {}}})"
      "\n",
      row.name, row.weir.time, row.llvmO0.time, row.llvmO2.time, row.instructions,
      row.sourceBytes / row.parsing.time, row.printedBytes / row.printing.time);
}

void printMeans(const std::vector<Row>& rows) {
  const auto speedUpOver = [&](Best Row::* peer) {
    std::vector<double> ratios;
    ratios.reserve(rows.size());
    for (const Row& row : rows) ratios.push_back((row.*peer).time / row.weir.time);
    return geometricMean(ratios);
  };
  fmt::print(
      "Geometric mean: Weir is {:.1f} times as fast as O0, and {:.1f} times as fast as O2.\n",
      speedUpOver(&Row::llvmO0), speedUpOver(&Row::llvmO2));
}

void printPhases(const std::vector<Row>& rows) {
  fmt::print("\n{:<16}", "ns/instruction");
  for (const Row& row : rows) fmt::print("{:>12}", row.name);
  for (const auto& [phase, unused] : rows.front().phases) {
    fmt::print("\n{:<16}", phase.str());
    for (const Row& row : rows) {
      fmt::print("{:>12.0f}", 1000 * row.phases.lookup(phase).time / row.instructions);
    }
  }
  fmt::print("\n");
}

void run(const CommandLine& options) {
  Benchmark benchmark(options);
  const std::vector<InputSet> sets = makeInputSets(options.filter);
  if (sets.empty()) fail(fmt::format("no row matches '{}'", options.filter.getValue()));
  if (options.profile > 0) {
    for (const InputSet& set : sets) benchmark.profile(set);
    return;
  }
  if (options.json) {
    if (options.weirOnly) fail("--json reports on LLVM too, so it cannot go with --weir-only");
    for (const InputSet& set : sets) printJson(benchmark.measure(set));
    return;
  }
  printHeadings(!options.weirOnly);
  std::vector<Row> rows;
  for (const InputSet& set : sets) {
    printRow(rows.emplace_back(benchmark.measure(set)), !options.weirOnly);
  }
  if (!options.weirOnly) printMeans(rows);
  printPhases(rows);
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  weir::bench::CommandLine options;
  llvm::cl::HideUnrelatedOptions(options.category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "times the compiler against LLVM\n");
  weir::bench::run(options);
}
