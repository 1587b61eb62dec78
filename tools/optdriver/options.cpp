#include "tools/optdriver/options.h"

#include <array>
#include <string_view>

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Process.h>

#include "backend/cpu_models.h"
#include "ir/name_table.h"
#include "jit/engine.h"
#include "tools/common/choice.h"
#include "tools/common/command_line.h"
#include "tools/common/shared_flags.h"

namespace weir::optdriver {
namespace {

namespace cl = llvm::cl;
using tools::Choice;
using tools::UsageError;

constexpr std::array<std::string_view, 8> kEmitNames = {"ir",  "graph", "dot",   "html",
                                                        "asm", "obj",   "stubs", "model"};
constexpr std::array<std::string_view, 2> kRemarkFormatNames = {"text", "json"};
constexpr std::array<std::string_view, 2> kEngineNames = {"native", "interp"};
constexpr unsigned kMostThreads = 256;
constexpr size_t kBenchHeapSize = size_t{32} << 20;  // Each row has a heap to warm up.

std::string functionName(llvm::StringRef text) {
  text.consume_front("@");
  return text.str();
}

class CommandLine {
 public:
  Options parse(std::span<char*> words) {
    for (cl::SubCommand* command : commands()) {
      cl::HideUnrelatedOptions({&shared_.compiler, &shared_.collector, &output_, &running_},
                               *command);
    }
    refuseOptionsOfOtherCommands(words);
    tools::parseOptions(words, "compiles, runs and times Weir IR\n");
    Options options;
    readCommand(options);
    const absl::StatusOr<tools::SharedOptions> shared = shared_.read();
    if (!shared.ok()) throw UsageError{std::string(shared.status().message())};
    readCompiler(*shared, options);
    options.runtime = shared->runtime;
    if (bench_ && !shared->namesHeapSize) options.runtime.heapSize = kBenchHeapSize;
    options.namesCollector = shared->namesCollector;
    options.gcStatistics = shared->gcStatistics;
    readRunning(options);
    return options;
  }

 private:
  std::array<cl::SubCommand*, 4> commands() {
    return {&cl::SubCommand::getTopLevel(), &run_, &bench_, &reduce_};
  }

  // Left to itself, the parser lets a command take the options of the top level, which it would
  // then ignore, and calls those of another command unknown.
  void refuseOptionsOfOtherCommands(std::span<char*> words) {
    const cl::SubCommand* chosen = &cl::SubCommand::getTopLevel();
    for (const cl::SubCommand* command : commands()) {
      if (words.size() > 1 && command->getName() == words[1]) chosen = command;
    }
    const auto spelling = [](const cl::SubCommand* command) {
      const std::string name = command->getName().str();
      return fmt::format("'optdriver {}'", name.empty() ? "FILE" : name);
    };
    for (const llvm::StringRef word : words) {
      if (word == "--") return;
      const llvm::StringRef option = word.split('=').first;
      const llvm::StringRef name = option.ltrim('-');
      if (name == option || chosen->OptionsMap.contains(name)) continue;
      std::vector<std::string> owners;
      for (const cl::SubCommand* command : commands()) {
        if (command->OptionsMap.contains(name)) owners.push_back(spelling(command));
      }
      if (owners.empty()) continue;
      throw UsageError{fmt::format("{} is an option of {}, not of {}", option.str(),
                                   fmt::join(owners, " and "), spelling(chosen))};
    }
  }

  void readCommand(Options& options) const {
    if (run_) options.command = Command::Run;
    if (bench_) options.command = Command::Bench;
    if (reduce_) options.command = Command::Reduce;
    if (listPasses_) options.command = Command::ListPasses;
    options.emit = emit_.get().value_or(Emit::Ir);
    const bool readsInput =
        !listPasses_ && options.emit != Emit::Stubs && options.emit != Emit::Model;
    if (input_.empty() && readsInput) throw UsageError{"no input file; see 'optdriver --help'"};
    if (!input_.empty() && !readsInput) {
      throw UsageError{fmt::format("{} reads no file, but got '{}'",
                                   listPasses_ ? "--list-passes" : "--emit=" + emit_.text(),
                                   input_.getValue())};
    }
    if (!surplus_.empty()) {
      throw UsageError{fmt::format(
          "expected one file, but got '{}' and '{}'; a command (run, bench or reduce) comes first",
          input_.getValue(), surplus_[0])};
    }
    if (options.emit == Emit::Object && outputFile_ == "-" &&
        llvm::sys::Process::StandardOutIsDisplayed()) {
      throw UsageError{"an object file is not for a terminal; name a file with -o"};
    }
    options.input = input_;
    options.output = outputFile_;
  }

  static backend::Cpu readCpu(const jit::Target& named) {
    const auto target =
        findIn<backend::Architecture>(backend::kArchitectureNames, named.architecture);
    const backend::Cpu unnamed = defaultCpu(target.value_or(backend::kHostArchitecture));
    if (named.cpu.empty()) return unnamed;
    const absl::StatusOr<backend::Cpu> cpu = backend::parseCpu(named.cpu, unnamed);
    if (!cpu.ok()) throw UsageError{fmt::format("--cpu: {}", std::string(cpu.status().message()))};
    if (target && cpu->architecture() != *target) {
      throw UsageError{
          fmt::format("--cpu={} is no processor of --target={}", named.cpu, named.architecture)};
    }
    return *cpu;
  }

  void readCompiler(const tools::SharedOptions& shared, Options& options) const {
    options.cpu = readCpu(shared.target);
    if (shared.namesBarriers) {
      options.barriers =
          shared.compile.separateBarriers ? BarrierMode::Separate : BarrierMode::Coalesced;
    }
    if (shared.compile.passes) {
      absl::StatusOr<PassList> passes = parsePassList(*shared.compile.passes);
      if (!passes.ok()) throw UsageError{std::string(passes.status().message())};
      options.passes = *std::move(passes);
    }
    options.printAfterAll = printAfterAll_;
    options.timePasses = timePasses_;
    options.remarks = remarks_.get();
    options.statistics = statistics_;
    options.verify = shared.compile.verify;
    options.fewRegisters = fewRegisters_;
    options.modelFile = modelFile_;
    if (threadRegister_.getNumOccurrences() != 0) {
      options.threadRegister = static_cast<uint8_t>(std::min<unsigned>(threadRegister_, UINT8_MAX));
    }
  }

  void readRunning(Options& options) const {
    options.entry = functionName(entry_);
    options.setup = functionName(setup_);
    options.arguments = tools::wordsOf(reduce_ ? command_ : arguments_);
    options.counts = counts_;
    options.engine = engine_.get().value_or(counts_ ? EngineKind::Interpreter : EngineKind::Native);
    if (counts_ && options.engine == EngineKind::Native) {
      throw UsageError{"--counts needs the interpreter, not --engine=native"};
    }
    if (options.engine == EngineKind::Interpreter && (gdb_ || !perf_.empty())) {
      throw UsageError{"--gdb and --perf need compiled code, not the interpreter"};
    }
    if (threads_ < 1 || threads_ > kMostThreads) {
      throw UsageError{
          fmt::format("--threads takes 1 to {}, not {}", kMostThreads, threads_.getValue())};
    }
    options.threads = threads_;
    options.json = json_;
    options.gdb = gdb_;
    options.perfFolder = perf_;
    if (reduce_ && command_.empty()) throw UsageError{"no command; give one after '--'"};
    options.match = match_;
    if (timeout_.getNumOccurrences() != 0) options.timeoutSeconds = timeout_;
  }

  using Flag = cl::opt<bool>;
  using Text = cl::opt<std::string>;

  cl::SubCommand run_{"run", "run a function and print its result"};
  cl::SubCommand bench_{"bench", "time a function with each kind of barrier"};
  cl::SubCommand reduce_{"reduce", "shrink a file while a command ends the same way on it"};
  cl::SubCommandGroup always_{&cl::SubCommand::getTopLevel(), &run_, &bench_, &reduce_};
  cl::SubCommandGroup compiling_{&cl::SubCommand::getTopLevel(), &run_, &bench_};
  cl::SubCommandGroup writing_{&cl::SubCommand::getTopLevel(), &reduce_};
  cl::SubCommandGroup unlessBench_{&cl::SubCommand::getTopLevel(), &run_};
  cl::SubCommandGroup executing_{&run_, &bench_};

  tools::SharedFlags shared_{{always_, unlessBench_, executing_, {&run_}, compiling_}};
  cl::OptionCategory& compiler_ = shared_.compiler;
  cl::OptionCategory output_{"Output"};
  cl::OptionCategory running_{"Running"};

  Text input_{cl::Positional, cl::desc("FILE"), cl::sub(always_), cl::cat(compiler_)};
  cl::list<std::string> arguments_{cl::Positional, cl::desc("[ARG...]"), cl::sub(executing_),
                                   cl::cat(running_)};
  cl::list<std::string> command_{cl::Positional, cl::desc("-- COMMAND..."), cl::sub(reduce_),
                                 cl::cat(running_)};
  cl::list<std::string> surplus_{cl::Positional, cl::cat(compiler_)};  // Only for its error.

  Flag fewRegisters_{"few-registers", cl::desc("stress the register allocator"),
                     cl::sub(compiling_), cl::cat(compiler_)};
  cl::opt<unsigned> threadRegister_{"thread-register", cl::desc("by its hardware number"),
                                    cl::value_desc("n"), cl::sub(unlessBench_), cl::cat(compiler_)};
  Text modelFile_{"model",
                  cl::desc("a GC model of your own; see --emit=model"),
                  cl::value_desc("file"),
                  cl::sub(unlessBench_),
                  cl::sub(reduce_),
                  cl::cat(shared_.collector)};
  Flag listPasses_{"list-passes", cl::desc("describe the passes"), cl::cat(compiler_)};

  Choice<Emit> emit_{"emit", kEmitNames, cl::desc("default: ir"), cl::cat(output_)};
  Text outputFile_{"o",
                   cl::desc("write here, not to stdout"),
                   cl::value_desc("file"),
                   cl::init("-"),
                   cl::sub(writing_),
                   cl::cat(output_)};
  Flag printAfterAll_{"print-after-all", cl::desc("the IR after each pass, on stderr"),
                      cl::sub(unlessBench_), cl::cat(output_)};
  Flag timePasses_{"time-passes", cl::desc("the time of each pass, on stderr"),
                   cl::sub(unlessBench_), cl::cat(output_)};
  Choice<RemarkFormat> remarks_{"remarks",
                                kRemarkFormatNames,
                                cl::ValueOptional,
                                cl::desc("what became of each barrier, on stderr"),
                                cl::sub(unlessBench_),
                                cl::cat(output_)};
  Flag statistics_{"stats", cl::desc("the totals of the remarks, on stderr"), cl::sub(unlessBench_),
                   cl::cat(output_)};
  Flag gdb_{"gdb", cl::desc("tell GDB about the compiled code"), cl::sub(run_), cl::cat(output_)};
  Text perf_{"perf", cl::desc("write a dump of the code there, for perf"), cl::value_desc("folder"),
             cl::sub(run_), cl::cat(output_)};
  Flag counts_{"counts", cl::desc("interpret the optimized graph; counts on stderr"), cl::sub(run_),
               cl::cat(output_)};
  Flag json_{"json", cl::desc("print JSON, not a table"), cl::sub(bench_), cl::cat(output_)};

  Text entry_{"entry",          cl::desc("default: main"), cl::value_desc("function"),
              cl::init("main"), cl::sub(executing_),       cl::cat(running_)};
  Text setup_{"setup", cl::desc("runs once; gives the entry's first argument"),
              cl::value_desc("function"), cl::sub(executing_), cl::cat(running_)};
  Choice<EngineKind> engine_{"engine", kEngineNames, cl::desc("default: native"), cl::sub(run_),
                             cl::cat(running_)};
  Text match_{"match", cl::desc("the command must also print this"), cl::value_desc("text"),
              cl::sub(reduce_), cl::cat(running_)};
  cl::opt<unsigned> timeout_{"timeout", cl::desc("for each run; by default it follows the first"),
                             cl::value_desc("seconds"), cl::sub(reduce_), cl::cat(running_)};
  cl::opt<unsigned> threads_{"threads",           cl::desc("mutators that each run the entry"),
                             cl::value_desc("n"), cl::init(1),
                             cl::sub(run_),       cl::cat(running_)};
};

}  // namespace

absl::StatusOr<Options> parseCommandLine(std::span<char*> words) {
  cl::getRegisteredOptions().lookup("stats")->removeArgument();  // LLVM has one of its own.
  try {
    return CommandLine().parse(words);
  } catch (const UsageError& error) {
    return absl::InvalidArgumentError(error.message);
  }
}

}  // namespace weir::optdriver
