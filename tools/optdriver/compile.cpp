#include "tools/optdriver/compile.h"

#include <chrono>
#include <string>

#include <fmt/format.h>

#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "tools/optdriver/files.h"

namespace weir::optdriver {
namespace {

// With no heap to ask, take a base that no shortcut fits: above 4 GiB, and with bit 31 set.
constexpr uint64_t kRepresentativeBase = 0x7f'8000'0000;

RefEncoding encodingWithoutHeap(const Options& options) {
  const RefMode mode = options.runtime.refMode.value_or(RefMode::Unscaled);
  return {.mode = mode, .base = mode == RefMode::Based ? kRepresentativeBase : 0};
}

absl::StatusOr<std::string> render(Module& module, Emit emit, const CompileOptions& options,
                                   backend::Cpu cpu) {
  if (emit == Emit::Assembly) return compileToAssembly(module, options, cpu);
  if (absl::Status status = runPipeline(module, options.pipeline); !status.ok()) return status;
  return emit == Emit::Graph ? printGraph(module) : printModule(module);
}

}  // namespace

absl::StatusOr<Module> loadModule(const Options& options, const GcModel& model) {
  const absl::StatusOr<std::string> source = readInput(options.input);
  if (!source.ok()) return source.status();
  return parseModule(model, *source, options.inputName());
}

CompileOptions compileOptions(const Options& options, PhaseTimes& times) {
  CompileOptions result;
  result.fewRegisters = options.fewRegisters;
  PipelineOptions& pipeline = result.pipeline;
  if (options.barriers) pipeline.passes = defaultPasses(*options.barriers);
  if (options.passes) pipeline.passes = *options.passes;
  pipeline.verify = options.verify;
  if (options.timePasses) pipeline.times = &times;
  if (options.printAfterAll) {
    pipeline.afterPass = [](std::string_view pass, const Module& module, const Function& function) {
      fmt::print(stderr, "; after {}\n{}\n", pass, printFunction(module, function));
    };
  }
  return result;
}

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

ExitStatus compileCommand(const Options& options) {
  const auto model = preset::createModel({.collector = options.runtime.collector,
                                          .refs = encodingWithoutHeap(options),
                                          .implicitNullChecks = true});
  if (options.emit == Emit::Stubs) {
    const absl::StatusOr<std::string> text = disassembleStubs(*model, options.cpu);
    return report(text.ok() ? writeOutput(options.output, *text) : text.status());
  }
  absl::StatusOr<Module> module = loadModule(options, *model);
  if (!module.ok()) return report(module.status());
  PhaseTimes times;
  const absl::StatusOr<std::string> text =
      render(*module, options.emit, compileOptions(options, times), options.cpu);
  if (!text.ok()) return report(text.status());
  printTimes(times);
  return report(writeOutput(options.output, *text));
}

ExitStatus listPassesCommand(const Options& options) {
  std::string text;
  for (const Pass& pass : allPasses()) text += fmt::format("{:<16}{}\n", pass.name, pass.summary);
  text += '\n';
  for (const BarrierMode mode : {BarrierMode::Coalesced, BarrierMode::Separate}) {
    std::vector<std::string_view> names;
    for (const Pass* pass : defaultPasses(mode)) names.push_back(pass->name);
    text += fmt::format("--barriers={} is --passes={}\n", nameIn(kBarrierModeNames, mode),
                        fmt::join(names, ","));
  }
  return report(writeOutput(options.output, text));
}

}  // namespace weir::optdriver
