// Jumps and offsets that are too long for their instruction's shortest form.
#include <array>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/execution/native_program.h"
#include "tests/unit/support/session.h"

namespace weir::test {
namespace {

/// Each kind of conditional jump crosses `length` operations, as does the way to the trap.
std::string loopAcross(size_t length) {
  std::string body;
  uint64_t constant = 1;
  for (size_t i = 0; i < length; ++i) {
    constant = (constant * 6364136223846793005U) + 1442695040888963407U;
    body += fmt::format("%h{} = {} %h{}, {:#x}\n", i + 1, i % 2 == 0 ? "add" : "xor", i, constant);
  }
  return fmt::format(R"(
func @main(%divisor: i64) -> i64 {{
  jump loop(0, 7)
loop(%i: i64, %hash: i64):
  %h0 = div %hash, %divisor
  %bit = and %i, 4
  %set = cmp.ne %bit, 0
  branch %set, latch(%i), zero, probability 0.01
zero:
  %first = cmp.eq %i, 0
  branch %first, latch(%hash), compare, probability 0.01
compare:
  %second = cmp.eq %i, 2
  branch %second, latch(%h0), body, probability 0.01
body:
  {}
  jump latch(%h{})
latch(%result: i64):
  %next = add %i, 1
  %more = cmp.lt %next, 10
  branch %more, loop(%next, %result), done
done:
  return %result
}})",
                     body, length);
}

TEST(Reach, JumpsCrossLongFunctions) {
  // On AArch64, beyond a bit test's 32 KiB and then beyond any conditional jump's 1 MiB.
  for (const auto& [length, bytes] : {std::pair{2000, 32 << 10}, std::pair{54000, 1 << 20}}) {
    const std::string source = loopAcross(length);
    const std::string expected = Session(source, {.form = Form::Source}).call("main", {"3"});
    for (const backend::Architecture architecture : runnableArchitectures()) {
      const Configuration configuration{.cpu = defaultCpu(architecture)};
      SCOPED_TRACE(configuration.describe());
      Session session(source, configuration);
      EXPECT_EQ(session.call("main", {"3"}), expected);
      EXPECT_EQ(session.call("main", {"0"}), "trap divide");
      if (architecture != backend::Architecture::Aarch64) continue;
      const auto& program = dynamic_cast<const runtime::NativeProgram&>(session.program());
      EXPECT_GT(program.code().hotCodeSize(session.functionNamed("main")), size_t{1} * bytes);
    }
  }
}

// The pointer is biased, so that every offset lands in the same few words.
TEST(Reach, AccessesTakeAnyOffset) {
  constexpr std::array<int64_t, 15> kOffsets = {0,     -8,       -256,      -264,       -512,
                                                -520,  496,      504,       4096,       32752,
                                                32760, 0x123458, 0x1000008, -0x1000008, 0x7fffff00};
  std::string source;
  for (size_t i = 0; i < kOffsets.size(); ++i) {
    const auto at = [&](int64_t bytes) { return fmt::format("+ {}", kOffsets[i] + bytes); };
    source += fmt::format(R"(
func @f{0}(%p: ptr, %one: i64) -> i64 {{
  %a = load_raw.i64 [%p {1}]
  %b = load_raw.i64 [%p {2}]
  store_raw.i64 [%p {1}], %b
  store_raw.i64 [%p {2}], %a
  %c = xchg_raw.i64 [%p {3}], %a
  cas_raw.i64 [%p + %one {4}], 4, %c
  cas_raw.i32 [%p {1}], 0, 9
  store_raw.u8 [%p + %one {5}], 6
  %d = load_raw.u16 [%p {5}]
  %wide = zext.i64 %d
  return %wide
}})",
                          i, at(0), at(8), at(16), at(23), at(32));
  }
  for (const Configuration& configuration : onEachCpu({{}})) {
    Session session(source, configuration);
    for (size_t i = 0; i < kOffsets.size(); ++i) {
      SCOPED_TRACE(fmt::format("{}, offset {}", configuration.describe(), kOffsets[i]));
      std::array<uint64_t, 5> words = {1, 2, 3, 4, 5};
      const uintptr_t biased = reinterpret_cast<uintptr_t>(words.data()) - kOffsets[i];
      EXPECT_EQ(session.call(fmt::format("f{}", i), {fmt::format("{:#x}", biased), "1"}), "1541");
      EXPECT_THAT(words, testing::ElementsAre(2, 1, 1, 3, 0x605));
    }
  }
}

}  // namespace
}  // namespace weir::test
