// Stress must notice a stack map that lacks an entry. tests/lit/gc does the same for barriers.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/execution/native_program.h"
#include "tests/unit/support/session.h"

namespace weir::test {
namespace {

// Only its frame knows %kept, which it publishes after many safepoints. It is not used again:
// compiled code goes on after a failed verification, and would crash.
constexpr std::string_view kSource = R"(
struct Holder { first: ref }
struct Kept { value: i64 }

func @main() -> ref {
entry:
  %holder = new Holder
  %kept = new Kept
  store Kept.value %kept, 42
  jump loop(0)
loop(%i: i32):
  safepoint
  %next = add %i, 1
  %more = cmp.lt %next, 300
  branch %more, loop(%next), done
done:
  store Holder.first %holder, %kept
  safepoint
  return %holder
}
)";

/// Runs @main with the frame's entry for the Kept object either reported or left out. Gives what
/// stress found.
std::string runWithEntry(const Configuration& configuration, bool reported) {
  Session session(kSource, configuration);
  const auto& program = dynamic_cast<const runtime::NativeProgram&>(session.program());
  const auto holderTag = static_cast<uint32_t>(program.module()[StructId{0}].tag);
  runtime::Mutator mutator(session.runtime());
  const runtime::RootSource frames = program.frameRoots(mutator);
  uint64_t omitted = 0;
  const runtime::RootScope roots(mutator, [&](const RootVisitor& visitor) {
    frames([&](uint64_t object) {
      if (!reported && omitted == 0 && runtime::tagOf(runtime::loadHeader(object)) != holderTag) {
        omitted = object;
      }
      return object == omitted ? object : visitor(object);
    });
  });
  program.code().invoke(&mutator.thread(), session.functionNamed("main"), {});
  return session.failure();
}

// One seed may miss it, if another object comes to lie at the stale address.
TEST(StackMaps, StressCatchesOneMissingEntry) {
  for (Configuration configuration : onEachCpu(withEachRefMode(withEachCollector({{}})))) {
    configuration.runtime.stress = true;
    SCOPED_TRACE(configuration.describe());
    std::vector<std::string> failures;
    for (const uint64_t seed : {0, 2, 4, 6, 8, 10}) {
      configuration.runtime.seed = seed;
      EXPECT_EQ(runWithEntry(configuration, /*reported=*/true), "") << seed;
      failures.push_back(runWithEntry(configuration, /*reported=*/false));
    }
    EXPECT_THAT(failures, testing::Contains(testing::HasSubstr("stale reference")));
  }
}

}  // namespace
}  // namespace weir::test
