#include "jit/generate_code.h"

#include <fmt/core.h>

#include "backend/listing.h"
#include "ir/analysis/frequencies.h"
#include "ir/text/printer.h"
#include "jit/targets.h"
#include "passes/regalloc/allocate_registers.h"
#include "passes/regalloc/checker.h"

namespace weir {
namespace {

absl::StatusOr<backend::ObjectCode> generateFunction(const Module& module, Function& function,
                                                     const backend::Target& target,
                                                     backend::Cpu cpu,
                                                     const CompileOptions& options) {
  const auto timed = [&](std::string_view phase, auto run) {
    const PhaseTimes::Scope scope(options.pipeline.times, phase);
    return run();
  };
  backend::RegisterFacts registers = target.registers;
  if (options.fewRegisters) registers.allocatable = target.fewRegisters;
  registers = target.threadRegister(module.model().thread).adapt(registers);

  timed("compact", [&] { function.compact(); });
  // The analyses end here, which leaves their memory to the allocator.
  backend::MachineFunction machine = [&] {
    const Cfg cfg = timed("schedule", [&] { return Cfg(function); });
    ensureFrequencies(function, cfg);
    const Schedule schedule = timed("schedule", [&] { return Schedule(function, cfg); });
    return timed("select", [&] { return target.select(module, function, cfg, schedule, cpu); });
  }();
  // A fault that the checker finds is shown with the graph.
  if (!options.keepsBodies && !options.pipeline.verify) function.discardBody();
  machine.recordsLines = options.recordsLines;
  const absl::StatusOr<backend::Allocation> allocation =
      timed("allocate", [&] { return regalloc::allocateRegisters(machine, registers); });
  absl::Status status = allocation.status();
  if (status.ok() && options.pipeline.verify)
    status = regalloc::checkAllocation(machine, registers, *allocation);
  if (absl::IsResourceExhausted(status)) {
    return absl::ResourceExhaustedError(fmt::format("@{} (line {}) {}", function.name(),
                                                    function.line, std::string(status.message())));
  }
  if (!status.ok()) {
    return absl::InternalError(fmt::format("wrong register allocation in @{}: {}\n{}",
                                           function.name(), std::string(status.message()),
                                           printFunction(module, function)));
  }
  return timed("emit", [&] { return target.emit(module.model(), machine, *allocation, cpu); });
}

}  // namespace

absl::StatusOr<std::vector<backend::ObjectCode>> generateCode(Module& module,
                                                              const backend::Target& target,
                                                              backend::Cpu cpu,
                                                              const CompileOptions& options) {
  for (const Function& function : module.functions()) {
    if (!function.hasBody())
      return absl::InvalidArgumentError(fmt::format("@{} is compiled already", function.name()));
  }
  if (absl::Status status = runPipeline(module, options.pipeline, Stage::Expanded); !status.ok()) {
    return status;
  }
  std::vector<backend::ObjectCode> objects;
  objects.reserve(module.functions().size());
  for (Function& function : module.functions()) {
    if (function.isDropped) {
      objects.emplace_back();
      continue;
    }
    absl::StatusOr<backend::ObjectCode> object =
        generateFunction(module, function, target, cpu, options);
    if (!object.ok()) return object.status();
    objects.push_back(*std::move(object));
  }
  return objects;
}

absl::StatusOr<std::string> compileToAssembly(Module& module, const CompileOptions& options,
                                              backend::Cpu cpu) {
  const auto target = targetFor(cpu.architecture());
  if (!target.ok()) return target.status();
  CompileOptions withLines = options;
  withLines.recordsLines = withLines.keepsBodies = true;
  const auto objects = generateCode(module, **target, cpu, withLines);
  if (!objects.ok()) return objects.status();
  std::string text;
  for (const FunctionId id : module.functionIds()) {
    if (module[id].isDropped) continue;
    if (!text.empty()) text += '\n';
    text += backend::printListing(**target, module, module[id], (*objects)[indexOf(id)]);
  }
  return text;
}

absl::StatusOr<std::string> disassembleStubs(const GcModel& model, backend::Cpu cpu) {
  const auto target = targetFor(cpu.architecture());
  if (!target.ok()) return target.status();
  return backend::printStubs(**target, (*target)->emitStubs(model, cpu));
}

}  // namespace weir
