#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/engine.h"
#include "passes/pass_table.h"
#include "runtime/execution/program.h"

namespace weir::test {

/// The first three are interpreted.
enum class Form : uint8_t { Source, Optimized, Expanded, Native };

/// One way to run a module.
struct Configuration {
  Form form = Form::Native;
  BarrierMode barriers = BarrierMode::Coalesced;
  bool fewRegisters = false;
  backend::Cpu cpu = hostCpu();
  runtime::Options runtime{.heapSize = size_t{16} << 20};
  std::optional<uint8_t> threadRegister{};  // Of the processor, if not the model's usual one.

  /// The same as options of `optdriver run`.
  std::string describe() const;

  PassList passes() const;
  std::unique_ptr<GcModel> createModel(const runtime::Runtime& on) const;
  /// With every checker on.
  absl::StatusOr<std::unique_ptr<runtime::Program>> createProgram(
      runtime::Runtime& on, Module module, runtime::HostOptions host = {}) const;
};

using Configurations = std::vector<Configuration>;

/// The processors besides the host's that this build can run code for: AArch64 with each kind of
/// atomics.
std::vector<backend::Cpu> otherCpus();

// Each multiplies a list of configurations by one dimension.
Configurations inEachForm(const Configurations& list);
Configurations onEachCpu(const Configurations& list);
Configurations withEachCollector(const Configurations& list);
Configurations withEachRefMode(const Configurations& list);
/// Running freely, held in each phase, and under stress.
Configurations inEachState(const Configurations& list);
/// With an even seed and an odd one.
Configurations underStress(const Configurations& list);

}  // namespace weir::test
