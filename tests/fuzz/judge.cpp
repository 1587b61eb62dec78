#include "tests/fuzz/judge.h"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/core.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Process.h>

#include "ir/name_table.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "tests/fuzz/generator/program.h"

namespace weir::fuzz {
namespace {

/// A deadlock uses no processor time.
constexpr unsigned kMostSeconds = 300;

/// Lives in memory that the child shares with its parent. Until the child ends, it holds the
/// finding that a crash would mean.
struct Report {
  Finding finding = Finding::Unusable;
  size_t configuration = 0;
  std::array<char, 1024> detail{};

  [[noreturn]] void finish(Finding result, std::string_view text) {
    if (finding != Finding::Unusable) finding = result;
    text.substr(0, text.find('\n')).copy(detail.data(), detail.size() - 1);
    _exit(0);
  }

  void require(const absl::Status& status) {
    if (!status.ok()) finish(Finding::FailedCheck, std::string(status.message()));
  }

  template <typename T>
  T require(absl::StatusOr<T> result) {
    require(result.status());
    return *std::move(result);
  }
};

void limitProcessorTime(std::chrono::milliseconds time) {
  const itimerval timer{.it_value = {time.count() / 1000, time.count() % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

std::string describe(const Outcome& outcome) {
  if (!outcome.trap) return fmt::format("{}", static_cast<int64_t>(outcome.bits));
  return fmt::format("trap {} at line {}", nameIn(kTrapNames, outcome.trap->kind),
                     outcome.trap->line);
}

/// At the end of each stage the text must print as it did before, and the passes go on from it.
void checkRoundTrips(const GcModel& model, std::string text, const PassList& passes,
                     Report& report) {
  for (auto first = passes.begin(); first != passes.end();) {
    Module module = report.require(parseModule(model, text));
    const auto last = std::find_if(first + 1, passes.end(), [&](const Pass* pass) {
      return pass->reaches > (*first)->reaches;
    });
    report.require(runPipeline(module, {.passes = {first, last}, .verify = true}));
    text = printModule(module);
    if (printModule(report.require(parseModule(model, text))) != text) {
      report.finish(
          Finding::FailedCheck,
          fmt::format("the text after '{}' does not print the same again", last[-1]->name));
    }
    first = last;
  }
}

/// Whether compiled code and the interpreter must agree on such a trap.
bool isComparable(TrapKind kind) {
  using enum TrapKind;
  return kind != StackOverflow && kind != OutOfMemory && kind != Type && kind != Exit;
}

/// How the program's calls end, in words.
std::string observe(const std::string& text, const Configuration& configuration, Report& report) {
  runtime::Options options = configuration.runtime;
  options.onVerificationFailure = [&](std::string_view fault) {
    report.finish(Finding::FailedCheck, fault);
  };
  const auto runtime = report.require(runtime::Runtime::create(options));
  const auto model = configuration.createModel(*runtime);
  if (configuration.form != Form::Native) {
    checkRoundTrips(*model, text, configuration.passes(), report);
  }
  const auto onDeadEnd = [&](const absl::StatusOr<runtime::Ending>& ending) {
    report.finish(Finding::Mismatch, describe(report.require(ending)) + ", below the host");
  };
  const auto program = report.require(configuration.createProgram(
      *runtime, report.require(parseModule(*model, text)), {.onDeadEnd = onDeadEnd}));

  runtime::Mutator mutator(*runtime);
  const auto call = [&](std::string_view name, const std::vector<uint64_t>& arguments) {
    const std::optional<FunctionId> function = program->module().findFunction(name);
    if (!function) report.finish(Finding::Unusable, fmt::format("there is no @{}", name));
    const Outcome outcome = report.require(program->call(mutator, *function, arguments));
    if (outcome.trap && !isComparable(outcome.trap->kind)) {
      report.finish(Finding::Mismatch, describe(outcome));  // No usable program ends that way.
    }
    return outcome;
  };
  const Outcome setup = call("setup", {});
  if (setup.trap) return "@setup: " + describe(setup);
  const runtime::Handle root(*runtime, setup.bits);
  Outcome body = call("body", {root.get(), kBodyArgument});
  // What a side exit's hook throws has the exit's line, and with state, inlining decides which
  // frames the hook finishes.
  const bool hasState = text.find(", state ") != std::string::npos;
  if (hasState && body.trap && body.trap->kind == TrapKind::Exception) body.trap->line = 0;
  return fmt::format("@body: {}, @digest: {}", describe(body),
                     describe(call("digest", {root.get()})));
}

[[noreturn]] void compare(const std::string& text, std::span<const Configuration> configurations,
                          const Patience& patience, Report& report) {
  llvm::sys::Process::PreventCoreFiles();
  if (patience.silent) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  alarm(kMostSeconds);
  limitProcessorTime(patience.reference);
  Configuration reference = plainConfiguration();
  reference.form = Form::Source;
  const std::string expected = observe(text, reference, report);
  report.finding = Finding::Crash;
  for (const Configuration& configuration : configurations) {
    limitProcessorTime(patience.subject);
    if (const std::string found = observe(text, configuration, report); found != expected) {
      report.finish(Finding::Mismatch, fmt::format("expected {}; found {}", expected, found));
    }
    ++report.configuration;
  }
  const bool trapped = expected.find("trap") != std::string::npos;
  report.finish(trapped ? Finding::AgreesOnTrap : Finding::Agrees, expected);
}

}  // namespace

Verdict judge(const std::string& program, std::span<const Configuration> configurations,
              const Patience& patience) {
  void* shared =
      mmap(nullptr, sizeof(Report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) llvm::report_fatal_error("cannot map shared memory");
  Report& report = *new (shared) Report;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) llvm::report_fatal_error("cannot start a process");
  if (child == 0) compare(program, configurations, patience, report);

  int status = 0;
  waitpid(child, &status, 0);
  Verdict verdict{report.finding, report.configuration, report.detail.data()};
  munmap(shared, sizeof(Report));
  if (WIFSIGNALED(status)) {
    const bool isLate = WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM;
    if (isLate && verdict.finding == Finding::Crash) verdict.finding = Finding::Timeout;
    verdict.detail = isLate ? "did not end" : sigdescr_np(WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    verdict.detail = fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  return verdict;
}

bool ignoresCollector(const std::string& program, const Configuration& configuration) {
  std::vector<Configuration> configurations = {configuration};
  if (program.find("gc.flag") != std::string::npos) {
    using enum runtime::HeldPhase;
    for (const runtime::HeldPhase phase : {Marking, Evacuation, UpdateRefs}) {
      configurations.push_back(heldConfiguration(preset::Collector::Shenandoah, phase));
    }
  }
  for (Configuration& each : configurations) each.form = Form::Source;
  return judge(program, configurations, {.silent = true}).agrees();
}

}  // namespace weir::fuzz
