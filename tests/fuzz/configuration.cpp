#include "tests/fuzz/configuration.h"

#include <fmt/core.h>

#include "ir/name_table.h"
#include "jit/engine.h"
#include "tests/fuzz/generator/random.h"

namespace weir::fuzz {
namespace {

constexpr size_t kHeapMebibytes = 16;

}  // namespace

runtime::Options Configuration::runtimeOptions() const {
  return {.collector = collector,
          .heapSize = kHeapMebibytes << 20,
          .refMode = refs,
          .workers = 1,
          .heldPhase = stressSeed ? std::nullopt : std::optional(phase),
          .stress = stressSeed.has_value(),
          .seed = stressSeed.value_or(0)};
}

std::string Configuration::flags() const {
  return fmt::format("--verify --target={} --heap={}M --gc={} --refs={} --barriers={} {}{}{}",
                     nameIn(backend::kArchitectureNames, target), kHeapMebibytes,
                     nameIn(preset::kCollectorNames, collector), nameIn(kRefModeNames, refs),
                     nameIn(kBarrierModeNames, barriers),
                     stressSeed
                         ? fmt::format("--gc-stress --seed={}", *stressSeed)
                         : fmt::format("--gc-state={}", nameIn(runtime::kHeldPhaseNames, phase)),
                     fewRegisters ? " --few-registers" : "", interprets ? " --engine=interp" : "");
}

std::vector<Configuration> Configuration::simplifications() const {
  std::vector<Configuration> simpler;
  const auto reset = [&](auto setting) {
    Configuration copy = *this;
    copy.*setting = Configuration().*setting;
    if (copy != *this) simpler.push_back(copy);
  };
  reset(&Configuration::stressSeed);
  reset(&Configuration::phase);
  reset(&Configuration::collector);
  reset(&Configuration::refs);
  reset(&Configuration::barriers);
  reset(&Configuration::fewRegisters);
  reset(&Configuration::target);
  return simpler;
}

std::vector<Configuration> chooseConfigurations(uint64_t seed, unsigned count) {
  Random random(~seed);
  const auto anyOf = [&](const auto& names) { return random.next() % names.size(); };
  std::vector<Configuration> configurations(count);
  for (Configuration& configuration : configurations) {
    const auto collector = [&] {
      return static_cast<preset::Collector>(anyOf(preset::kCollectorNames));
    };
    configuration.collector = collector();
    if (configuration.collector == preset::Collector::None) configuration.collector = collector();
    configuration.refs = static_cast<RefMode>(anyOf(kRefModeNames));
    if (random.percent(80)) configuration.barriers = BarrierMode::Coalesced;
    if (random.percent(45)) {
      configuration.stressSeed = random.between(0, 999);
    } else {
      configuration.phase = static_cast<runtime::HeldPhase>(anyOf(runtime::kHeldPhaseNames));
    }
    configuration.interprets = configuration.stressSeed && random.percent(30);
    configuration.fewRegisters = !configuration.interprets && random.percent(35);
    const std::vector<backend::Architecture> targets = runnableArchitectures();
    const backend::Architecture target = random.among(targets);
    if (random.percent(50) && !configuration.interprets) configuration.target = target;
  }
  return configurations;
}

}  // namespace weir::fuzz
