// What the tests of the C++ API share. They see only the installed headers.
#pragma once

#include <cstdint>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/support/must.h"
#include "weir/weir.h"

namespace weir::jit {

using test::must;

inline const CompileOptions kVerified{.verify = true};

inline std::string messageOf(const absl::Status& status) { return std::string(status.message()); }

template <typename T>
std::string messageOf(const absl::StatusOr<T>& result) {
  return messageOf(result.status());
}

/// An engine with no collector, for each architecture that can run here.
class OnEachTarget : public testing::TestWithParam<std::string> {
 protected:
  Engine createEngine(Hooks hooks = {}) const {
    return must(Engine::create(model, {.target = {GetParam()}, .hooks = std::move(hooks)}));
  }

  /// The result of a call that must not trap.
  uint64_t run(const Code& code, Function function, List<uint64_t> arguments = {}) {
    const Outcome outcome = must(code.invoke(&thread, function, arguments));
    EXPECT_FALSE(outcome.trap) << kTrapNames[static_cast<size_t>(outcome.trap->kind)];
    return outcome.bits;
  }

  Model model;
  Module module{model};
  FrameAnchor thread;
};

#define INSTANTIATE_ON_EACH_TARGET(suite)                                          \
  INSTANTIATE_TEST_SUITE_P(Api, suite, testing::ValuesIn(runnableArchitectures()), \
                           [](const auto& instance) { return instance.param; })

}  // namespace weir::jit
