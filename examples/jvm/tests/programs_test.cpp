// Each program under java/ must give what it gave under `java`.
#include <algorithm>

#include <gtest/gtest.h>

#include "examples/jvm/tests/support.h"

namespace weir::jvm {
namespace {

using preset::Collector;

struct Setting {
  std::string name;
  size_t architecture;  // Counted from the host's.
  uint32_t hotAfter;
  Collector collector;
  RefMode refs;
  std::optional<uint64_t> stressSeed;
};

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

const std::vector<Setting>& settings() {
  static const std::vector<Setting> kAll = {
      {"default", 0, VmOptions().hotAfter, Collector::Shenandoah, RefMode::Unscaled, {}},
      {"unprofiled_stress", 0, 0, Collector::Shenandoah, RefMode::Based, 0},
      {"brooks_stress", 0, 3, Collector::Brooks, RefMode::Wide, 1},
      {"g1_stress", 0, 100, Collector::G1, RefMode::Unscaled, 3},
      {"simulated", 1, 0, Collector::Shenandoah, RefMode::Unscaled, {}},
      {"simulated_stress", 1, 20, Collector::Shenandoah, RefMode::Based, 5},
  };
  return kAll;
}

class Programs : public testing::TestWithParam<std::tuple<std::string, Setting>> {};

TEST_P(Programs, GiveWhatJavaGives) {
  const auto& [program, setting] = GetParam();
  const std::vector<std::string> architectures = jit::runnableArchitectures();
  if (setting.architecture >= architectures.size()) GTEST_SKIP() << "there is no simulator";
  VmOptions options = testOptions();
  options.target = {architectures[setting.architecture]};
  options.hotAfter = setting.hotAfter;
  options.runtime.collector = setting.collector;
  options.runtime.refMode = setting.refs;
  options.runtime.stress = setting.stressSeed.has_value();
  options.runtime.seed = setting.stressSeed.value_or(0);

  Vm vm(options);
  Method& run = vm.classes().findMethod(program + ".run");
  const std::u16string log = vm.stringOf(run.descriptor.result, vm.call(run));
  EXPECT_EQ(std::string(log.begin(), log.end()),
            readFile(std::filesystem::path(WEIR_JVM_EXPECTED) / program));
}

INSTANTIATE_TEST_SUITE_P(All, Programs,
                         testing::Combine(testing::Values(WEIR_JVM_PROGRAMS),
                                          testing::ValuesIn(settings())),
                         [](const auto& test) {
                           const std::string& program = std::get<0>(test.param);
                           return program.substr(program.find('.') + 1) + "_" +
                                  std::get<1>(test.param).name;
                         });

}  // namespace
}  // namespace weir::jvm
