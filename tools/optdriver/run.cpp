#include "tools/optdriver/run.h"

#include <cstdio>

#include "jit/debug/observers.h"
#include "runtime/execution/interpreted_program.h"
#include "runtime/execution/launch.h"
#include "runtime/execution/module_types.h"
#include "runtime/execution/native_program.h"
#include "tools/common/statistics.h"
#include "tools/optdriver/compile.h"
#include "tools/optdriver/compile_reports.h"
#include "tools/optdriver/files.h"
#include "tools/optdriver/invocation.h"
#include "tools/optdriver/model.h"
#include "tools/optdriver/stray_faults.h"
#include "weir/gdb.h"

namespace weir::optdriver {
namespace {

using tools::printCount;

void printCounts(const interp::Counts& counts) {
  printCount("state-tests", counts.stateTests);
  printCount("loads", counts.loads);
  printCount("stores", counts.stores);
  printCount("branches", counts.branches);
  printCount("barrier-bodies", counts.barrierBodies);
  printCount("polls-taken", counts.callsOf(preset::kPoll));
  for (const auto& [entry, calls] : counts.runtimeCalls) printCount("runtime." + entry, calls);
  for (const auto& [name, runs] : counts.regions) {
    if (name.ends_with(".mid") || name.ends_with(".slow")) printCount("path." + name, runs);
  }
}

// Unless asked about the optimized graph, the interpreter judges the graph as written.
PassList passesToInterpret(const Options& options, const PassList& passes) {
  if (options.passes) return passes;
  return options.barriers || options.counts ? runtime::beforeExpansion(passes) : PassList();
}

ExitStatus execute(const Options& options, runtime::Runtime& runtime, runtime::Program& program,
                   const runtime::Invocation& invocation) {
  const absl::StatusOr<std::vector<runtime::Ending>> outcomes =
      launch(runtime, program, invocation);
  std::fflush(stdout);  // What the program printed through C comes first.
  if (options.gcStatistics) tools::printStatistics(runtime.statistics());
  if (!outcomes.ok()) return report(outcomes.status());
  const Type type = program.module()[invocation.entry].resultType();
  std::string results;
  for (const runtime::Ending& outcome : *outcomes) {
    if (outcome.trap) return report(options.inputName(), *outcome.trap, outcome.details);
    if (type != Type::Void) results += runtime::formatValue(type, outcome.bits) + '\n';
  }
  return report(writeOutput("-", results));
}

absl::StatusOr<std::unique_ptr<Engine>> createEngine(const Options& options, const GcModel& model) {
  auto engine = Engine::create(model, runtime::Runtime::bindings(), options.cpu);
  if (!engine.ok()) return engine;
  const absl::Status status =
      attachTools(**engine, options.gdb ? weir_gdb() : weir_gdb_interface{}, options.perfFolder);
  if (!status.ok()) return status;
  return engine;
}

absl::StatusOr<std::unique_ptr<runtime::Program>> createProgram(const Options& options,
                                                                runtime::Runtime& runtime,
                                                                Module module,
                                                                CompileOptions compile) {
  if (options.engine == EngineKind::Native) {
    absl::StatusOr<std::unique_ptr<Engine>> engine = createEngine(options, module.model());
    if (!engine.ok()) return engine.status();
    return runtime::NativeProgram::create(runtime, std::move(module), compile, *std::move(engine),
                                          hostOptions(options));
  }
  compile.pipeline.passes = passesToInterpret(options, compile.pipeline.passes);
  return runtime::InterpretedProgram::create(runtime, std::move(module), compile.pipeline,
                                             hostOptions(options));
}

}  // namespace

ExitStatus runCommand(const Options& options) {
  const absl::StatusOr<Machine> machine = createMachine(options);
  if (!machine.ok()) return report(machine.status());
  absl::StatusOr<Module> module = loadModule(options, *machine->model);
  if (!module.ok()) return report(module.status());
  const absl::StatusOr<runtime::Invocation> invocation = findInvocation(options, *module);
  if (!invocation.ok()) return report(invocation.status());

  reportStrayFaults(options.engine);
  CompileReports reports(options);
  const auto program =
      createProgram(options, *machine->runtime, *std::move(module), reports.compileOptions());
  if (!program.ok()) return report(program.status());
  reports.print();
  const ExitStatus status = execute(options, *machine->runtime, **program, *invocation);
  if (options.counts) printCounts(dynamic_cast<runtime::InterpretedProgram&>(**program).counts());
  return status;
}

}  // namespace weir::optdriver
