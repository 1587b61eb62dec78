// An engine on every target, under a runtime that is no more than a thread.
#include "jit/engine.h"

#include <functional>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/code_memory.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr FunctionId kFirst{0};

struct Thread : preset::Thread {
  std::function<void()> onPoll;
};

class Engines : public testing::TestWithParam<backend::Architecture> {
 protected:
  Engines() {
    RuntimeBindings bindings;
    for (const RuntimeEntry& entry : model_->entries) {
      bindings[entry.name] = [](void* thread, uint64_t, uint64_t, uint64_t) {
        static_cast<Thread*>(static_cast<preset::Thread*>(thread))->onPoll();
        return uint64_t{0};
      };
    }
    engine_ = must(Engine::create(*model_, bindings, defaultCpu(GetParam())));
  }

  Module parse(std::string_view source) const { return must(parseModule(*model_, source)); }
  Engine& engine() const { return *engine_; }

  std::unique_ptr<CompiledModule> compile(std::string_view source) {
    Module module = parse(source);
    return must(engine_->compile(module));
  }

 private:
  std::unique_ptr<GcModel> model_ = preset::createModel({.collector = preset::Collector::None});
  std::unique_ptr<Engine> engine_;
};

// UBSan's check of an indirect call looks there.
TEST(CodeMemory, TheBytesBeforeAnyCodeAreMapped) {
  const auto memory = must(CodeMemory::create(size_t{1} << 20));
  EXPECT_GE(must(memory->allocate(1)).data() - memory->all().data(), 8);
}

// A stale instruction cache would give the result of the function that was there before.
TEST_P(Engines, RunNewCodeAtAnAddressThatRanOtherCode) {
  Thread thread;
  const uint8_t* previous = nullptr;
  for (uint64_t value = 1; value <= 100; ++value) {
    const auto code = compile(fmt::format("func @f() -> i64 {{\nreturn {}\n}}", value));
    ASSERT_EQ(code->invoke(&thread, kFirst, {}).bits, value);
    const uint8_t* address = code->code(kFirst).data();
    ASSERT_TRUE(previous == nullptr || address == previous);
    previous = address;
  }
}

TEST_P(Engines, CompileAModuleAgainOnlyIfItKeptItsBodies) {
  Module module = parse("func @f() -> i64 {\nreturn 7\n}");
  must(engine().compile(module, {.keepsBodies = true}));
  Thread thread;
  EXPECT_EQ(must(engine().compile(module))->invoke(&thread, kFirst, {}).bits, 7U);
  EXPECT_EQ(engine().compile(module).status().message(), "@f is compiled already");
}

TEST_P(Engines, NestCallsThroughTheRuntimeUntilTheStackLimit) {
  const auto code = compile(R"(
func @f(%x: i64) -> i64 {
  %y = call @polls(%x)
  %sum = add %x, %y
  return %sum
}
func @polls(%x: i64) -> i64 noinline {
  gc.call poll()
  %square = mul %x, %x
  return %square
})");
  Thread thread;
  const uintptr_t limit = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - (16 << 10);
  thread.anchor.stackLimit = limit;
  uint64_t depth = 0;
  unsigned overflows = 0;
  thread.onPoll = [&] {
    EXPECT_EQ(thread.anchor.stackLimit, limit);
    const uint64_t x = ++depth;
    const Outcome outcome = code->invoke(&thread, kFirst, {&x, 1});
    if (!outcome.trap) {
      EXPECT_EQ(outcome.bits, x + (x * x));
      return;
    }
    EXPECT_EQ(outcome.trap->kind, TrapKind::StackOverflow);
    ++overflows;
  };
  thread.onPoll();
  EXPECT_GT(depth, 2U);
  EXPECT_EQ(overflows, 1U);
}

INSTANTIATE_TEST_SUITE_P(, Engines, testing::ValuesIn(runnableArchitectures()));

}  // namespace
}  // namespace weir::test
