#include "tests/fuzz/choose.h"

#include <fmt/core.h>

#include "backend/cpu_models.h"
#include "tests/fuzz/generator/random.h"
#include "tests/unit/support/mappable.h"

namespace weir::fuzz {
namespace {

using backend::Architecture;

template <typename Enum, typename Names>
Enum anyOf(const Names& names, Random& random) {
  return static_cast<Enum>(random.next() % names.size());
}

backend::Cpu chooseCpu(Architecture architecture, Random& random) {
  backend::Cpu cpu = defaultCpu(architecture);
  const int changePercent = random.among({0, 30, 70});
  for (size_t index = 0; index < backend::kCpuFeatureNames.size(); ++index) {
    if (!random.percent(changePercent)) continue;
    const char sign = cpu.has(static_cast<backend::CpuFeature>(index)) ? '-' : '+';
    const auto changed =
        backend::parseCpu(fmt::format("{}{}", sign, backend::kCpuFeatureNames[index]), cpu);
    if (!changed.ok() || changed->architecture() != architecture) continue;
    if (architecture != backend::kHostArchitecture || checkRunsOn(*changed, hostCpu()).ok()) {
      cpu = *changed;
    }
  }
  return cpu;
}

void chooseCollector(runtime::Options& options, Random& random) {
  options.collector = anyOf<preset::Collector>(preset::kCollectorNames, random);
  if (options.collector == preset::Collector::None) {
    options.collector = anyOf<preset::Collector>(preset::kCollectorNames, random);
  }
  options.refMode = test::mappable(anyOf<RefMode>(kRefModeNames, random));
  options.stress = random.percent(45);
  if (options.stress) {
    options.seed = random.between(0, 999);
    options.heldPhase.reset();
  } else {
    options.heldPhase = anyOf<runtime::HeldPhase>(runtime::kHeldPhaseNames, random);
  }
}

void chooseBackEnd(Configuration& configuration, std::optional<Architecture> target,
                   Random& random) {
  const Architecture any = random.among(runnableArchitectures());
  const Architecture architecture =
      target.value_or(random.percent(50) ? any : backend::kHostArchitecture);
  configuration.cpu = chooseCpu(architecture, random);
  configuration.fewRegisters = random.percent(35);
  if (random.percent(30)) {
    configuration.threadRegister =
        static_cast<uint8_t>(architecture == Architecture::X86_64 ? random.among({3, 12, 13, 14})
                                                                  : random.between(19, 27));
  }
}

}  // namespace

Configuration plainConfiguration() {
  return heldConfiguration(preset::Collector::None, runtime::HeldPhase::Idle);
}

Configuration heldConfiguration(preset::Collector collector, runtime::HeldPhase phase) {
  Configuration configuration{.barriers = BarrierMode::Separate};
  configuration.runtime.collector = collector;
  configuration.runtime.refMode = RefMode::Unscaled;
  configuration.runtime.workers = 1;
  configuration.runtime.heldPhase = phase;
  return configuration;
}

test::Configurations chooseConfigurations(uint64_t seed, unsigned count,
                                          std::optional<Architecture> target) {
  Random random(~seed);
  test::Configurations configurations(count, plainConfiguration());
  for (Configuration& configuration : configurations) {
    chooseCollector(configuration.runtime, random);
    if (random.percent(80)) configuration.barriers = BarrierMode::Coalesced;
    // Under stress, the interpreter checks the barriers of every access.
    if (configuration.runtime.stress && random.percent(30) && !target) {
      configuration.form = random.percent(75) ? Form::Optimized : Form::Expanded;
    } else {
      chooseBackEnd(configuration, target, random);
    }
  }
  return configurations;
}

test::Configurations simplificationsOf(const Configuration& configuration) {
  const Configuration plain = plainConfiguration();
  test::Configurations simpler;
  const auto vary = [&](auto change) {
    Configuration copy = configuration;
    change(copy);
    if (copy.describe() != configuration.describe()) simpler.push_back(copy);
  };
  vary([&](Configuration& copy) {
    copy.runtime.stress = false;
    copy.runtime.heldPhase = plain.runtime.heldPhase;
  });
  vary([&](Configuration& copy) { copy.runtime.collector = plain.runtime.collector; });
  vary([&](Configuration& copy) { copy.runtime.refMode = plain.runtime.refMode; });
  vary([&](Configuration& copy) { copy.barriers = plain.barriers; });
  vary([](Configuration& copy) { copy.fewRegisters = false; });
  vary([](Configuration& copy) { copy.threadRegister.reset(); });
  vary([](Configuration& copy) { copy.cpu = defaultCpu(copy.cpu.architecture()); });
  if (!configuration.threadRegister) vary([&](Configuration& copy) { copy.cpu = plain.cpu; });
  return simpler;
}

}  // namespace weir::fuzz
