#include "jit/api/lowering.h"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cpu_models.h"
#include "ir/name_table.h"
#include "jit/elf/object_file.h"

namespace weir::jit {
namespace {

static_assert(static_cast<int>(Stage::Expanded) == static_cast<int>(weir::Stage::Expanded));

absl::StatusOr<PipelineOptions> pipelineFor(const CompileOptions& options) {
  absl::StatusOr<PassList> passes =
      options.passes ? parsePassList(*options.passes)
                     : defaultPasses(options.separateBarriers ? BarrierMode::Separate
                                                              : BarrierMode::Coalesced);
  if (!passes.ok()) return passes.status();
  return PipelineOptions{.passes = *std::move(passes), .verify = options.verify};
}

using Output = absl::StatusOr<std::string> (*)(weir::Module&, const weir::CompileOptions&,
                                               backend::Cpu);

absl::StatusOr<std::string> compileWith(Output output, const Module& module, const Target& target,
                                        const CompileOptions& options) {
  const absl::StatusOr<backend::Cpu> cpu = cpuFor(target);
  if (!cpu.ok()) return cpu.status();
  absl::StatusOr<Compilation> compilation = prepare(*Internals::stateOf(module), options);
  if (!compilation.ok()) return compilation.status();
  return output(compilation->module, compilation->options, *cpu);
}

}  // namespace

absl::StatusOr<backend::Cpu> cpuFor(const Target& target) {
  std::optional<backend::Architecture> architecture;
  if (!target.architecture.empty()) {
    architecture = findIn<backend::Architecture>(backend::kArchitectureNames, target.architecture);
    if (!architecture) {
      return absl::InvalidArgumentError(
          fmt::format("unknown architecture '{}'; the architectures are {}", target.architecture,
                      fmt::join(backend::kArchitectureNames, ", ")));
    }
  }
  const backend::Cpu unnamed = defaultCpu(architecture.value_or(backend::kHostArchitecture));
  if (target.cpu.empty()) return unnamed;
  absl::StatusOr<backend::Cpu> cpu = backend::parseCpu(target.cpu, unnamed);
  if (cpu.ok() && architecture && cpu->architecture() != *architecture) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is no processor of {}", target.cpu, target.architecture));
  }
  return cpu;
}

absl::Status lowerTo(Stage stage, weir::Module& module, const CompileOptions& options) {
  if (stage > Stage::Expanded) return absl::InvalidArgumentError("there is no such stage");
  absl::StatusOr<PipelineOptions> pipeline = pipelineFor(options);
  if (!pipeline.ok()) return pipeline.status();
  const auto last = static_cast<weir::Stage>(stage);
  const auto goesTooFar = [&](const Pass* pass) {
    return std::max(pass->needs, pass->reaches) > last;
  };
  PassList& passes = pipeline->passes;
  passes.erase(std::ranges::find_if(passes, goesTooFar), passes.end());
  return runPipeline(module, *pipeline, last);
}

absl::StatusOr<Compilation> prepare(const ModuleState& source, const CompileOptions& options) {
  if (absl::Status status = source.checkComplete(); !status.ok()) return status;
  absl::StatusOr<PipelineOptions> pipeline = pipelineFor(options);
  if (!pipeline.ok()) return pipeline.status();
  Compilation compilation{source.module, {.pipeline = *std::move(pipeline)}};
  if (options.countBarriers) {
    compilation.remarks = std::make_unique<Remarks>(Remarks::Detail::Totals);
    compilation.options.pipeline.remarks = compilation.remarks.get();
  }
  return compilation;
}

absl::StatusOr<std::string> compileToAssembly(const Module& module, const Target& target,
                                              const CompileOptions& options) {
  return compileWith(weir::compileToAssembly, module, target, options);
}

absl::StatusOr<std::string> compileToObject(const Module& module, const Target& target,
                                            const CompileOptions& options) {
  return compileWith(weir::compileToObject, module, target, options);
}

}  // namespace weir::jit
