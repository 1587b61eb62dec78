#include "tests/unit/support/configuration.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/name_table.h"
#include "runtime/execution/interpreted_program.h"
#include "runtime/execution/native_program.h"
#include "tests/unit/support/mappable.h"

namespace weir::test {
namespace {

std::string describeCpu(backend::Cpu cpu) {
  std::vector<std::string> changes;
  for (size_t index = 0; index < backend::kCpuFeatureNames.size(); ++index) {
    const auto feature = static_cast<backend::CpuFeature>(index);
    if (cpu.has(feature) == defaultCpu(cpu.architecture()).has(feature)) continue;
    changes.push_back(
        fmt::format("{}{}", cpu.has(feature) ? '+' : '-', backend::kCpuFeatureNames[index]));
  }
  return fmt::format("--target={}{}{}", nameIn(backend::kArchitectureNames, cpu.architecture()),
                     changes.empty() ? "" : " --cpu=", fmt::join(changes, ","));
}

/// For each configuration, the variants that `change` makes of it given 0, 1, ... count - 1.
template <typename Change>
Configurations multiply(const Configurations& list, size_t count, Change change) {
  Configurations product;
  for (const Configuration& configuration : list) {
    for (size_t index = 0; index < count; ++index) {
      change(product.emplace_back(configuration), index);
    }
  }
  return product;
}

}  // namespace

std::string Configuration::describe() const {
  std::string text = form == Form::Native ? describeCpu(cpu) : "--engine=interp";
  if (form == Form::Expanded) {
    std::vector<std::string_view> names;
    for (const Pass* pass : passes()) names.push_back(pass->name);
    text += fmt::format(" --passes={}", fmt::join(names, ","));
  } else if (form != Form::Source) {
    text += fmt::format(" --barriers={}", nameIn(kBarrierModeNames, barriers));
  }
  text += fmt::format(" --gc={}", nameIn(preset::kCollectorNames, runtime.collector));
  if (runtime.refMode) text += fmt::format(" --refs={}", nameIn(kRefModeNames, *runtime.refMode));
  if (runtime.heldPhase) {
    text += fmt::format(" --gc-state={}", nameIn(runtime::kHeldPhaseNames, *runtime.heldPhase));
  }
  if (runtime.stress) text += fmt::format(" --gc-stress --seed={}", runtime.seed);
  if (fewRegisters) text += " --few-registers";
  if (threadRegister) text += fmt::format(" --thread-register={}", *threadRegister);
  return text + fmt::format(" --heap={}M --verify", runtime.heapSize >> 20);
}

PassList Configuration::passes() const {
  if (form == Form::Source) return {};
  const PassList all = defaultPasses(barriers);
  return form == Form::Optimized ? runtime::beforeExpansion(all) : all;
}

std::unique_ptr<GcModel> Configuration::createModel(const runtime::Runtime& on) const {
  std::unique_ptr<GcModel> model = runtime::createModel(on);
  if (threadRegister) runtime::threadRegisterOf(model->thread, cpu) = *threadRegister;
  return model;
}

absl::StatusOr<std::unique_ptr<runtime::Program>> Configuration::createProgram(
    runtime::Runtime& on, Module module, runtime::HostOptions host) const {
  const CompileOptions options{.pipeline = {.passes = passes(), .verify = true},
                               .fewRegisters = fewRegisters};
  if (form == Form::Native) {
    return runtime::NativeProgram::create(on, std::move(module), options, cpu, std::move(host));
  }
  return runtime::InterpretedProgram::create(on, std::move(module), options.pipeline,
                                             std::move(host));
}

std::vector<backend::Cpu> otherCpus() {
  std::vector<backend::Cpu> cpus;
  for (const backend::Architecture architecture : runnableArchitectures()) {
    if (architecture != backend::Architecture::Aarch64) continue;
    backend::Cpu cpu = defaultCpu(architecture);
    for (const bool hasLse : {false, true}) {
      cpu.set(backend::CpuFeature::Lse, hasLse);
      const bool isMissing = architecture == backend::kHostArchitecture && hasLse;
      if (cpu != hostCpu() && !isMissing) cpus.push_back(cpu);
    }
  }
  return cpus;
}

Configurations onEachCpu(const Configurations& list) {
  const std::vector<backend::Cpu> others = otherCpus();
  return multiply(list, others.size() + 1, [&](Configuration& changed, size_t index) {
    if (index != 0) changed.cpu = others[index - 1];
  });
}

Configurations inEachForm(const Configurations& list) {
  Configurations product;
  for (Configuration configuration : list) {
    const auto add = [&](Form form, BarrierMode barriers, bool fewRegisters) {
      configuration.form = form;
      configuration.barriers = barriers;
      configuration.fewRegisters = fewRegisters;
      product.push_back(configuration);
    };
    add(Form::Source, BarrierMode::Separate, false);
    for (const BarrierMode barriers : {BarrierMode::Separate, BarrierMode::Coalesced}) {
      add(Form::Optimized, barriers, false);
      add(Form::Expanded, barriers, false);
      add(Form::Native, barriers, false);
      add(Form::Native, barriers, true);
    }
    // Simulation is slow, so the other processors share these variations between them.
    for (const backend::Cpu cpu : otherCpus()) {
      configuration.cpu = cpu;
      const bool hasLse = cpu.has(backend::CpuFeature::Lse);
      add(Form::Native, hasLse ? BarrierMode::Coalesced : BarrierMode::Separate, !hasLse);
    }
  }
  return product;
}

Configurations withEachCollector(const Configurations& list) {
  return multiply(list, preset::kCollectorNames.size(), [](Configuration& changed, size_t index) {
    changed.runtime.collector = static_cast<preset::Collector>(index);
  });
}

Configurations withEachRefMode(const Configurations& list) {
  return multiply(list, kRefModeNames.size(), [](Configuration& changed, size_t index) {
    changed.runtime.refMode = mappable(static_cast<RefMode>(index));
  });
}

Configurations inEachState(const Configurations& list) {
  Configurations product =
      multiply(list, runtime::kHeldPhaseNames.size() + 1, [](Configuration& changed, size_t index) {
        if (index != 0) changed.runtime.heldPhase = static_cast<runtime::HeldPhase>(index - 1);
      });
  std::ranges::copy(underStress(list), std::back_inserter(product));
  return product;
}

Configurations underStress(const Configurations& list) {
  return multiply(list, 2, [seed = uint64_t{0}](Configuration& changed, size_t) mutable {
    changed.runtime.stress = true;
    changed.runtime.seed = seed++;
  });
}

}  // namespace weir::test
