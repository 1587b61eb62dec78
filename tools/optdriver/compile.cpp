#include "tools/optdriver/compile.h"

#include <string>

#include <fmt/format.h>

#include "ir/name_table.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "jit/elf/object_file.h"
#include "tools/optdriver/compile_reports.h"
#include "tools/optdriver/files.h"
#include "tools/optdriver/model.h"
#include "tools/optdriver/views/dot.h"
#include "tools/optdriver/views/html.h"

namespace weir::optdriver {
namespace {

absl::StatusOr<std::string> render(const Options& options, const GcModel& model,
                                   const CompileOptions& compile) {
  if (options.emit == Emit::Stubs) return disassembleStubs(model, options.cpu);
  if (options.emit == Emit::Model) return presetText(options);
  std::string source;
  absl::StatusOr<Module> module =
      loadModule(options, model, options.emit == Emit::Html ? &source : nullptr);
  if (!module.ok()) return module.status();
  switch (options.emit) {
    case Emit::Assembly: return compileToAssembly(*module, compile, options.cpu);
    case Emit::Object: return compileToObject(*module, compile, options.cpu);
    case Emit::Html:
      return compileToPage(*module, compile, options.cpu, options.inputName(), source);
    default: break;
  }
  if (absl::Status status = runPipeline(*module, compile.pipeline); !status.ok()) return status;
  if (options.emit == Emit::Dot) return drawGraph(*module);
  return options.emit == Emit::Graph ? printGraph(*module) : printModule(*module);
}

}  // namespace

absl::StatusOr<Module> loadModule(const Options& options, const GcModel& model, std::string* text) {
  const absl::StatusOr<std::string> source = readInput(options.input);
  if (!source.ok()) return source.status();
  if (text != nullptr) *text = *source;
  return parseModule(model, *source, options.inputName());
}

ExitStatus compileCommand(const Options& options) {
  const absl::StatusOr<std::unique_ptr<GcModel>> model = loadModel(options);
  if (!model.ok()) return report(model.status());
  CompileReports reports(options);
  const absl::StatusOr<std::string> text = render(options, **model, reports.compileOptions());
  if (!text.ok()) return report(text.status());
  reports.print();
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
