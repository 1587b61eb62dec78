#include "tools/optdriver/reduce.h"

#include <algorithm>
#include <array>
#include <chrono>

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Signals.h>

#include "tools/common/progress.h"
#include "tools/optdriver/compile.h"
#include "tools/optdriver/files.h"
#include "tools/optdriver/model.h"
#include "tools/shrink/shrink.h"

namespace weir::optdriver {
namespace {

namespace sys = llvm::sys;
using Clock = std::chrono::steady_clock;

constexpr unsigned kFirstTimeoutSeconds = 10;

/// A file that lasts as long as this object.
class Scratch {
 public:
  explicit Scratch(llvm::StringRef suffix)
      : error_(sys::fs::createTemporaryFile("reduce", suffix, path_)), remover_(path_, !error_) {
    if (!error_) sys::RemoveFileOnSignal(path_);
  }

  std::error_code error() const { return error_; }
  std::string path() const { return path_.str().str(); }

 private:
  llvm::SmallString<128> path_;
  std::error_code error_;
  llvm::FileRemover remover_;
};

/// The user's command, which gets each candidate as a file.
class Probe {
 public:
  explicit Probe(const Options& options) : options_(options), words_(options.arguments) {
    if (std::ranges::count(words_, "{}") == 0) words_.emplace_back("{}");
    std::ranges::replace(words_, std::string("{}"), candidate_.path());
  }

  /// How the command ends on `text`, in words. Empty if its output lacks what it must hold.
  absl::StatusOr<std::string> run(const std::string& text, unsigned timeoutSeconds) const {
    if (const std::error_code error = candidate_.error() ? candidate_.error() : log_.error()) {
      return absl::InvalidArgumentError("cannot make a temporary file: " + error.message());
    }
    const llvm::ErrorOr<std::string> program = sys::findProgramByName(words_.front());
    if (!program) return cannotRun(program.getError().message());
    absl::Status status = writeOutput(candidate_.path(), text);
    status.Update(writeOutput(log_.path(), ""));
    if (!status.ok()) return status;

    const std::string log = log_.path();
    const std::array<std::optional<llvm::StringRef>, 3> streams = {"", log, log};
    std::string ending;  // Set if it crashes or runs too long.
    bool neverRan = false;
    const int code =
        sys::ExecuteAndWait(*program, std::vector<llvm::StringRef>(words_.begin(), words_.end()),
                            std::nullopt, streams, timeoutSeconds, 0, &ending, &neverRan);
    if (neverRan || code == -1) return cannotRun(ending);
    const absl::StatusOr<std::string> output = readInput(log);
    if (!output.ok()) return output.status();
    if (output->find(options_.match) == std::string::npos) return "";
    return code >= 0 ? fmt::format("exit status {}", code)
                     : llvm::StringRef(ending).rtrim(": ").str();
  }

 private:
  absl::Status cannotRun(const std::string& cause) const {
    return absl::InvalidArgumentError(fmt::format("cannot run '{}': {}", words_.front(), cause));
  }

  const Options& options_;
  Scratch candidate_{"weir"};
  Scratch log_{"log"};
  std::vector<std::string> words_;
};

// Many candidates loop for ever, so waiting for them is most of a reduction. One that takes several
// times as long as the original is no progress anyway.
unsigned timeoutAfter(Clock::duration firstRun) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(5 * firstRun).count();
  return std::clamp(static_cast<unsigned>(seconds), 1U, kFirstTimeoutSeconds);
}

size_t linesIn(const std::string& text) { return std::ranges::count(text, '\n'); }

}  // namespace

ExitStatus reduceCommand(const Options& options) {
  const auto model = loadModel(options);
  if (!model.ok()) return report(model.status());
  std::string source;
  if (const auto module = loadModule(options, **model, &source); !module.ok()) {
    return report(module.status());
  }
  sys::Process::PreventCoreFiles();
  const Probe probe(options);
  const Clock::time_point start = Clock::now();
  const absl::StatusOr<std::string> wanted =
      probe.run(source, options.timeoutSeconds.value_or(kFirstTimeoutSeconds));
  const unsigned timeout = options.timeoutSeconds.value_or(timeoutAfter(Clock::now() - start));
  if (!wanted.ok()) return report(wanted.status());
  if (wanted->empty()) {
    return report(absl::InvalidArgumentError(
        fmt::format("the command does not print '{}' for {}", options.match, options.inputName())));
  }

  tools::Progress progress;
  size_t tries = 0;
  size_t lines = linesIn(source);
  absl::Status status;
  const std::string reduced = shrink(**model, source, [&](const std::string& text) {
    if (!status.ok()) return false;
    progress.show(fmt::format("{} lines after {} tries", lines, tries++));
    const absl::StatusOr<std::string> ending = probe.run(text, timeout);
    status = ending.status();
    if (ending != wanted) return false;
    lines = linesIn(text);
    return true;
  });
  progress.clear();
  if (!status.ok()) return report(status);
  fmt::print(stderr, "kept \"{}\": from {} lines to {}, in {} tries\n", *wanted, linesIn(source),
             lines, tries);
  return report(writeOutput(options.output, reduced));
}

}  // namespace weir::optdriver
