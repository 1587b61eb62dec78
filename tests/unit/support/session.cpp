#include "tests/unit/support/session.h"

#include <algorithm>

#include <fmt/core.h>

#include "ir/graph/evaluate.h"
#include "ir/name_table.h"
#include "ir/text/literal.h"
#include "ir/text/parser.h"
#include "runtime/execution/interpreted_program.h"
#include "runtime/execution/native_program.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr std::array<std::string_view, 4> kFormNames = {"source", "optimized", "expanded",
                                                        "native"};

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
  std::string text = fmt::format("{} --gc={} --barriers={}", nameIn(kFormNames, form),
                                 nameIn(preset::kCollectorNames, runtime.collector),
                                 nameIn(kBarrierModeNames, barriers));
  if (runtime.refMode) text += fmt::format(" --refs={}", nameIn(kRefModeNames, *runtime.refMode));
  if (runtime.heldPhase) {
    text += fmt::format(" --gc-state={}", nameIn(runtime::kHeldPhaseNames, *runtime.heldPhase));
  }
  if (runtime.stress) text += fmt::format(" --gc-stress --seed={}", runtime.seed);
  if (cpu.architecture() == backend::Architecture::Aarch64) {
    text +=
        fmt::format(" --target=aarch64 --cpu={}lse", cpu.has(backend::CpuFeature::Lse) ? '+' : '-');
  }
  if (fewRegisters) text += " --few-registers";
  return text + fmt::format(" --heap={}M", runtime.heapSize >> 20);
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
    changed.runtime.refMode = static_cast<RefMode>(index);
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

Session::Session(std::string_view source, const Configuration& configuration) {
  runtime::Options runtimeOptions = configuration.runtime;
  runtimeOptions.onVerificationFailure = [this](std::string_view message) { failure_ = message; };
  runtime_ = must(runtime::Runtime::create(runtimeOptions));
  model_ = createModel(*runtime_);
  Module module = must(parseModule(*model_, source));

  CompileOptions options{
      .pipeline = {.passes = defaultPasses(configuration.barriers), .verify = true},
      .fewRegisters = configuration.fewRegisters};
  PassList& passes = options.pipeline.passes;
  if (configuration.form == Form::Source) passes.clear();
  if (configuration.form == Form::Optimized) passes = runtime::beforeExpansion(passes);
  if (configuration.form == Form::Native) {
    program_ = must(
        runtime::NativeProgram::create(*runtime_, std::move(module), options, configuration.cpu));
  } else {
    program_ =
        must(runtime::InterpretedProgram::create(*runtime_, std::move(module), options.pipeline));
  }
}

FunctionId Session::functionNamed(std::string_view name) const {
  if (const std::optional<FunctionId> id = program_->module().findFunction(name)) return *id;
  throw std::runtime_error(fmt::format("no function is named {}", name));
}

std::string Session::call(std::string_view function, const std::vector<std::string>& arguments) {
  const FunctionId id = functionNamed(function);
  const Function& entry = program_->module()[id];
  std::vector<uint64_t> bits;
  for (size_t i = 0; i < entry.parameterTypes().size(); ++i) {
    const Type type = entry.parameterTypes()[i];
    bits.push_back(registerBits(type, must(parseLiteral(type, arguments.at(i)))));
  }
  if (!mutator_) mutator_.emplace(*runtime_);
  const absl::StatusOr<Outcome> ended = program_->call(*mutator_, id, bits);
  if (!failure_.empty()) return failure_;
  if (!ended.ok()) return std::string(ended.status().message());
  const Outcome& outcome = *ended;
  if (outcome.trap) {
    lastTrapLine_ = outcome.trap->line;
    return fmt::format("trap {}", nameIn(kTrapNames, outcome.trap->kind));
  }
  const Type type = entry.resultType();
  return type == Type::Void ? "" : formatLiteral(type, normalize(type, outcome.bits));
}

interp::Counts Session::counts() const {
  return dynamic_cast<const runtime::InterpretedProgram&>(*program_).counts();
}

}  // namespace weir::test
