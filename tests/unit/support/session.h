#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interp/counts.h"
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

  std::string describe() const;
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

/// A module on a runtime of its own, with every checker on. Errors are thrown.
class Session {
 public:
  Session(std::string_view source, const Configuration& configuration);

  /// Arguments and the result are literals. A trap gives "trap" and its kind, and whatever stress
  /// or the interpreter finds wrong gives its message. The first call attaches this thread for
  /// good.
  std::string call(std::string_view function, const std::vector<std::string>& arguments = {});

  runtime::Runtime& runtime() { return *runtime_; }
  runtime::Program& program() { return *program_; }
  FunctionId functionNamed(std::string_view name) const;
  /// Of an interpreted form.
  interp::Counts counts() const;
  /// What stress found, if anything.
  const std::string& failure() const { return failure_; }
  uint32_t lastTrapLine() const { return lastTrapLine_; }

 private:
  std::string failure_;
  uint32_t lastTrapLine_ = 0;
  std::unique_ptr<runtime::Runtime> runtime_;
  std::unique_ptr<GcModel> model_;
  std::unique_ptr<runtime::Program> program_;
  std::optional<runtime::Mutator> mutator_;
};

}  // namespace weir::test
