#include "tools/optdriver/run.h"

#include <cstdlib>

#include <fmt/core.h>

#include "ir/graph/evaluate.h"
#include "ir/text/literal.h"
#include "runtime/execution/interpreted_program.h"
#include "runtime/execution/launch.h"
#include "runtime/execution/native_program.h"
#include "tools/optdriver/compile.h"
#include "tools/optdriver/files.h"
#include "tools/optdriver/invocation.h"
#include "tools/optdriver/totals.h"

namespace weir::optdriver {
namespace {

runtime::Options runtimeOptions(const Options& options) {
  runtime::Options result = options.runtime;
  if (options.gcLog) {
    result.log = [](std::string_view line) { fmt::print(stderr, "[gc] {}\n", line); };
  }
  // The program cannot be stopped, and must not go on with a broken heap.
  result.onVerificationFailure = [](std::string_view message) {
    std::_Exit(static_cast<int>(report(absl::InternalError(std::string(message)))));
  };
  return result;
}

// Unless asked about the optimized graph, the interpreter judges the graph as written.
PassList passesToInterpret(const Options& options, const PassList& passes) {
  if (options.passes) return passes;
  return options.barriers || options.counts ? runtime::beforeExpansion(passes) : PassList();
}

// An address differs from run to run, and dies with the heap.
std::string formatResult(Type type, uint64_t bits) {
  if (isReference(type) && bits != 0) return "object";
  return formatLiteral(type, normalize(type, bits));
}

ExitStatus execute(const Options& options, runtime::Runtime& runtime, runtime::Program& program,
                   const runtime::Invocation& invocation) {
  const absl::StatusOr<std::vector<Outcome>> outcomes = launch(runtime, program, invocation);
  if (options.gcStatistics) printStatistics(runtime.statistics());
  if (!outcomes.ok()) return report(outcomes.status());
  const Type type = program.module()[invocation.entry].resultType();
  std::string results;
  for (const Outcome& outcome : *outcomes) {
    if (outcome.trap) return report(options.inputName(), *outcome.trap);
    if (type != Type::Void) results += formatResult(type, outcome.bits) + '\n';
  }
  return report(writeOutput("-", results));
}

}  // namespace

ExitStatus runCommand(const Options& options) {
  const auto created = runtime::Runtime::create(runtimeOptions(options));
  if (!created.ok()) return report(created.status());
  runtime::Runtime& runtime = **created;
  const std::unique_ptr<GcModel> model = runtime::createModel(runtime);
  absl::StatusOr<Module> module = loadModule(options, *model);
  if (!module.ok()) return report(module.status());
  const absl::StatusOr<runtime::Invocation> invocation = findInvocation(options, *module);
  if (!invocation.ok()) return report(invocation.status());

  PhaseTimes times;
  CompileOptions compile = compileOptions(options, times);
  if (options.engine == EngineKind::Native) {
    const auto program =
        runtime::NativeProgram::create(runtime, *std::move(module), compile, options.cpu);
    if (!program.ok()) return report(program.status());
    printTimes(times);
    return execute(options, runtime, **program, *invocation);
  }

  compile.pipeline.passes = passesToInterpret(options, compile.pipeline.passes);
  const auto program =
      runtime::InterpretedProgram::create(runtime, *std::move(module), compile.pipeline);
  if (!program.ok()) return report(program.status());
  printTimes(times);
  const ExitStatus status = execute(options, runtime, **program, *invocation);
  if (options.counts) printCounts((*program)->counts());
  return status;
}

}  // namespace weir::optdriver
