// GoogleTest runs death tests before all others, so no engine has yet asked for the handler.
#include <csignal>

#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "jit/engine.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr int kHandled = 7;

void ownHandler(int /*signal*/) { std::_Exit(kHandled); }

/// Faults outside compiled code, if the engine replaced the handler just when it was asked to.
void faultBesideAnEngine(bool implicitNullChecks) {
  (void)std::signal(SIGSEGV, ownHandler);
  const auto model = preset::createModel({.implicitNullChecks = implicitNullChecks});
  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model->entries) bindings[entry.name] = nullptr;
  const auto engine = must(Engine::create(*model, bindings));
  struct sigaction current = {};
  sigaction(SIGSEGV, nullptr, &current);
  if ((current.sa_handler != ownHandler) != implicitNullChecks) return;
  const volatile uintptr_t nearNull = 8;
  *std::bit_cast<volatile int*>(uintptr_t{nearNull}) = 0;
}

TEST(NullFaultDeathTest, HandlerIsInstalledOnlyIfAskedAndPassesOtherFaultsOn) {
  if (runnableArchitectures().front() != backend::kHostArchitecture) GTEST_SKIP();
  EXPECT_EXIT(faultBesideAnEngine(false), testing::ExitedWithCode(kHandled), "");
  EXPECT_EXIT(faultBesideAnEngine(true), testing::ExitedWithCode(kHandled), "");
}

}  // namespace
}  // namespace weir::test
