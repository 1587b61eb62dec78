#include "tools/optdriver/options.h"

#include <array>
#include <limits>
#include <string_view>

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>

#include "backend/cpu_models.h"
#include "ir/name_table.h"
#include "jit/engine.h"

namespace weir::optdriver {
namespace {

namespace cl = llvm::cl;

constexpr std::array<std::string_view, 4> kEmitNames = {"ir", "graph", "asm", "stubs"};
constexpr std::array<std::string_view, 2> kEngineNames = {"native", "interp"};
constexpr unsigned kMostThreads = 256;
constexpr size_t kBenchHeapSize = size_t{32} << 20;  // Each row has a heap to warm up.

struct UsageError {
  std::string message;
};

/// An option whose value is a name from a table.
template <typename Enum>
class Choice {
 public:
  template <typename... Modifiers>
  Choice(llvm::StringRef name, std::span<const std::string_view> names,
         const Modifiers&... modifiers)
      : names_(names),
        spelling_(fmt::format("{}", fmt::join(names, "|"))),
        option_(name, cl::value_desc(spelling_), modifiers...) {}

  std::optional<Enum> get() const {
    if (option_.getNumOccurrences() == 0) return std::nullopt;
    if (const std::optional<Enum> value = findIn<Enum>(names_, option_)) return value;
    throw UsageError{fmt::format("--{} takes {}, not '{}'", option_.ArgStr.str(), spelling_,
                                 option_.getValue())};
  }

 private:
  std::span<const std::string_view> names_;
  std::string spelling_;
  cl::opt<std::string> option_;
};

size_t parseHeapSize(llvm::StringRef text) {
  llvm::StringRef unit = text;
  size_t count = 0;
  if (!unit.consumeInteger(10, count) && count != 0) {
    const size_t power = unit.empty() ? 0 : llvm::StringRef("kmg").find_insensitive(unit[0]) + 1;
    if (power != 0) unit = unit.drop_front();
    const bool isUnit = unit.empty() || unit.equals_insensitive("b") ||
                        (power != 0 && unit.equals_insensitive("ib"));
    if (isUnit && count <= std::numeric_limits<size_t>::max() >> (10 * power)) {
      return count << (10 * power);
    }
  }
  throw UsageError{fmt::format("--heap takes a size such as 64M or 2G, not '{}'", text.str())};
}

std::string functionName(llvm::StringRef text) {
  text.consume_front("@");
  return text.str();
}

// The option parser would take a negative argument for an option, unless a space comes first.
std::string shieldNumber(llvm::StringRef word) {
  const bool isNegative = word.size() > 1 && word[0] == '-' &&
                          (llvm::isDigit(word[1]) || word[1] == '.' || word == "-inf");
  return fmt::format("{}{}", isNegative ? " " : "", word.str());
}

class CommandLine {
 public:
  Options parse(std::span<char*> words) {
    std::vector<std::string> shielded;
    for (const char* word : words) shielded.push_back(shieldNumber(word));
    std::vector<const char*> pointers;
    for (const std::string& word : shielded) pointers.push_back(word.c_str());

    for (cl::SubCommand* command : {&cl::SubCommand::getTopLevel(), &run_, &bench_}) {
      cl::HideUnrelatedOptions({&compiler_, &collector_, &output_, &running_}, *command);
    }
    cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "optdriver " WEIR_VERSION "\n"; });
    cl::ParseCommandLineOptions(static_cast<int>(pointers.size()), pointers.data(),
                                "compiles, runs and times Weir IR\n");
    Options options;
    readCommand(options);
    readCompiler(options);
    readCollector(options);
    readRunning(options);
    return options;
  }

 private:
  void readCommand(Options& options) const {
    if (run_) options.command = Command::Run;
    if (bench_) options.command = Command::Bench;
    if (listPasses_) options.command = Command::ListPasses;
    options.emit = emit_.get().value_or(Emit::Ir);
    const bool readsInput = !listPasses_ && options.emit != Emit::Stubs;
    if (input_.empty() && readsInput) throw UsageError{"no input file; see 'optdriver --help'"};
    options.input = input_;
    options.output = outputFile_;
  }

  backend::Cpu readCpu() const {
    const std::optional<backend::Architecture> target = target_.get();
    const backend::Cpu unnamed = defaultCpu(target.value_or(backend::kHostArchitecture));
    if (cpu_.getNumOccurrences() == 0) return unnamed;
    const absl::StatusOr<backend::Cpu> cpu = backend::parseCpu(cpu_, unnamed);
    if (!cpu.ok()) throw UsageError{fmt::format("--cpu: {}", std::string(cpu.status().message()))};
    if (target && cpu->architecture() != *target) {
      throw UsageError{fmt::format("--cpu={} is no processor of --target={}", cpu_.getValue(),
                                   nameIn(backend::kArchitectureNames, *target))};
    }
    return *cpu;
  }

  void readCompiler(Options& options) const {
    options.cpu = readCpu();
    options.barriers = barriers_.get();
    if (passes_.getNumOccurrences() != 0) {
      if (options.barriers) throw UsageError{"--barriers chooses the passes, as --passes does"};
      absl::StatusOr<PassList> passes = parsePassList(passes_);
      if (!passes.ok()) throw UsageError{std::string(passes.status().message())};
      options.passes = *std::move(passes);
    }
    options.printAfterAll = printAfterAll_;
    options.timePasses = timePasses_;
    options.verify = verify_;
    options.fewRegisters = fewRegisters_;
  }

  void readCollector(Options& options) const {
    runtime::Options& runtime = options.runtime;
    runtime.collector = gc_.get().value_or(runtime.collector);
    runtime.refMode = refs_.get();
    runtime.heldPhase = gcState_.get();
    if (bench_) runtime.heapSize = kBenchHeapSize;
    if (heap_.getNumOccurrences() != 0) runtime.heapSize = parseHeapSize(heap_);
    runtime.stress = gcStress_;
    runtime.seed = seed_;
    if (runtime.stress && runtime.heldPhase) {
      throw UsageError{"--gc-stress changes the phase, so --gc-state cannot hold one"};
    }
    options.gcLog = gcLog_;
    options.gcStatistics = gcStatistics_;
  }

  void readRunning(Options& options) const {
    options.entry = functionName(entry_);
    options.setup = functionName(setup_);
    for (const llvm::StringRef argument : arguments_) {
      options.arguments.push_back(argument.ltrim().str());
    }
    options.counts = counts_;
    options.engine = engine_.get().value_or(counts_ ? EngineKind::Interpreter : EngineKind::Native);
    if (counts_ && options.engine == EngineKind::Native) {
      throw UsageError{"--counts needs the interpreter, not --engine=native"};
    }
    if (threads_ < 1 || threads_ > kMostThreads) {
      throw UsageError{
          fmt::format("--threads takes 1 to {}, not {}", kMostThreads, threads_.getValue())};
    }
    options.threads = threads_;
    options.json = json_;
  }

  using Flag = cl::opt<bool>;
  using Text = cl::opt<std::string>;

  cl::SubCommand run_{"run", "run a function and print its result"};
  cl::SubCommand bench_{"bench", "time a function with each kind of barrier"};
  cl::SubCommandGroup always_{&cl::SubCommand::getTopLevel(), &run_, &bench_};
  cl::SubCommandGroup unlessBench_{&cl::SubCommand::getTopLevel(), &run_};
  cl::SubCommandGroup executing_{&run_, &bench_};

  cl::OptionCategory compiler_{"Compiler"};
  cl::OptionCategory collector_{"Collector"};
  cl::OptionCategory output_{"Output"};
  cl::OptionCategory running_{"Running"};

  Text input_{cl::Positional, cl::desc("FILE"), cl::sub(always_), cl::cat(compiler_)};
  cl::list<std::string> arguments_{cl::Positional, cl::desc("[ARG...]"), cl::sub(executing_),
                                   cl::cat(running_)};

  Text passes_{"passes", cl::desc("run these passes; empty for none"), cl::value_desc("a,b"),
               cl::sub(unlessBench_), cl::cat(compiler_)};
  Choice<BarrierMode> barriers_{"barriers", kBarrierModeNames, cl::desc("default: coalesced"),
                                cl::sub(unlessBench_), cl::cat(compiler_)};
  Choice<backend::Architecture> target_{"target", backend::kArchitectureNames,
                                        cl::desc("default: the host; aarch64 can be simulated"),
                                        cl::sub(unlessBench_), cl::cat(compiler_)};
  Text cpu_{"cpu", cl::desc("a processor, and features to add or drop"),
            cl::value_desc("name,+a,-b"), cl::sub(unlessBench_), cl::cat(compiler_)};
  Flag verify_{"verify", cl::desc("check each pass, the barriers and the registers"),
               cl::sub(always_), cl::cat(compiler_)};
  Flag fewRegisters_{"few-registers", cl::desc("stress the register allocator"), cl::sub(always_),
                     cl::cat(compiler_)};
  Flag listPasses_{"list-passes", cl::desc("describe the passes"), cl::cat(compiler_)};

  Choice<preset::Collector> gc_{"gc", preset::kCollectorNames, cl::desc("default: shenandoah"),
                                cl::sub(always_), cl::cat(collector_)};
  Choice<RefMode> refs_{"refs", kRefModeNames, cl::desc("default: unscaled, if the heap fits"),
                        cl::sub(always_), cl::cat(collector_)};
  Choice<runtime::HeldPhase> gcState_{"gc-state", runtime::kHeldPhaseNames,
                                      cl::desc("hold one phase"), cl::sub(executing_),
                                      cl::cat(collector_)};
  Text heap_{"heap", cl::desc("default: 256M; bench: 32M"), cl::value_desc("size"),
             cl::sub(executing_), cl::cat(collector_)};
  Flag gcStress_{"gc-stress", cl::desc("collect and verify at every safepoint"), cl::sub(run_),
                 cl::cat(collector_)};
  cl::opt<uint64_t> seed_{"seed", cl::desc("fixes what --gc-stress does"), cl::value_desc("n"),
                          cl::sub(run_), cl::cat(collector_)};

  Choice<Emit> emit_{"emit", kEmitNames, cl::desc("default: ir"), cl::cat(output_)};
  Text outputFile_{"o", cl::desc("write here, not to stdout"), cl::value_desc("file"),
                   cl::init("-"), cl::cat(output_)};
  Flag printAfterAll_{"print-after-all", cl::desc("the IR after each pass, on stderr"),
                      cl::sub(unlessBench_), cl::cat(output_)};
  Flag timePasses_{"time-passes", cl::desc("the time of each pass, on stderr"),
                   cl::sub(unlessBench_), cl::cat(output_)};
  Flag counts_{"counts", cl::desc("interpret the optimized graph; counts on stderr"), cl::sub(run_),
               cl::cat(output_)};
  Flag gcLog_{"gc-log", cl::desc("each pause and collection, on stderr"), cl::sub(run_),
              cl::cat(output_)};
  Flag gcStatistics_{"gc-stats", cl::desc("the collector's totals, on stderr"), cl::sub(run_),
                     cl::cat(output_)};
  Flag json_{"json", cl::desc("print JSON, not a table"), cl::sub(bench_), cl::cat(output_)};

  Text entry_{"entry",          cl::desc("default: main"), cl::value_desc("function"),
              cl::init("main"), cl::sub(executing_),       cl::cat(running_)};
  Text setup_{"setup", cl::desc("runs once; gives the entry's first argument"),
              cl::value_desc("function"), cl::sub(executing_), cl::cat(running_)};
  Choice<EngineKind> engine_{"engine", kEngineNames, cl::desc("default: native"), cl::sub(run_),
                             cl::cat(running_)};
  cl::opt<unsigned> threads_{"threads",           cl::desc("mutators that each run the entry"),
                             cl::value_desc("n"), cl::init(1),
                             cl::sub(run_),       cl::cat(running_)};
};

}  // namespace

absl::StatusOr<Options> parseCommandLine(std::span<char*> words) {
  try {
    return CommandLine().parse(words);
  } catch (const UsageError& error) {
    return absl::InvalidArgumentError(error.message);
  }
}

}  // namespace weir::optdriver
