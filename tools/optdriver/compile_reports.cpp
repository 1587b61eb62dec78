#include "tools/optdriver/compile_reports.h"

#include <chrono>

#include <fmt/format.h>

#include "ir/text/printer.h"
#include "tools/common/progress.h"
#include "tools/optdriver/views/remarks.h"

namespace weir::optdriver {
namespace {

void printTimes(const PhaseTimes& times) {
  if (times.entries().empty()) return;
  using Microseconds = std::chrono::duration<double, std::micro>;
  Microseconds total{};
  for (const PhaseTimes::Entry& entry : times.entries()) total += entry.time;
  const auto printRow = [&](std::string_view phase, Microseconds time) {
    fmt::print(stderr, "{:<16}{:>12.1f} us{:>7.1f}%\n", phase, time.count(), 100 * time / total);
  };
  for (const PhaseTimes::Entry& entry : times.entries()) printRow(entry.phase, entry.time);
  printRow("total", total);
}

}  // namespace

CompileOptions CompileReports::compileOptions() {
  CompileOptions result;
  result.fewRegisters = options_.fewRegisters;
  PipelineOptions& pipeline = result.pipeline;
  if (options_.barriers) pipeline.passes = defaultPasses(*options_.barriers);
  if (options_.passes) pipeline.passes = *options_.passes;
  pipeline.verify = options_.verify;
  if (options_.timePasses) pipeline.times = &times_;
  if (options_.remarks || options_.statistics) pipeline.remarks = &remarks_;
  if (options_.printAfterAll) {
    pipeline.afterPass = [](std::string_view pass, const Module& module, const Function& function) {
      fmt::print(stderr, "; after {}\n{}\n", pass, printFunction(module, function));
    };
  } else if (auto progress = std::make_shared<tools::Progress>(); progress->isVisible()) {
    pipeline.afterPass = [progress](std::string_view pass, const Module& /*module*/,
                                    const Function& function) {
      progress->show(fmt::format("compiling @{:.50}: {}", function.name(), pass));
    };
  }
  return result;
}

void CompileReports::print() const {
  if (options_.remarks) {
    const auto write = options_.remarks == RemarkFormat::Json ? remarksAsJson : remarksAsText;
    fmt::print(stderr, "{}", write(remarks_, options_.inputName()));
  }
  if (options_.statistics) fmt::print(stderr, "{}", summarize(remarks_));
  printTimes(times_);
}

}  // namespace weir::optdriver
