// The runtime's own slow paths happen to spare many registers, so they cannot show that the stubs
// keep them all.
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "tests/unit/execution/embedder.h"

namespace weir::test {
namespace {

constexpr size_t kWords = 80;  // More integers and floats than either target has registers for.

/// A function that copies the words, all of which are live at `middle`.
std::string copyAround(std::string_view name, std::string_view middle) {
  std::string loads;
  std::string stores;
  for (size_t i = 0; i < kWords; ++i) {
    const char* type = i % 2 == 0 ? "i64" : "f64";
    loads += fmt::format("%v{} = load_raw.{} [%from + {}]\n", i, type, i * 8);
    stores += fmt::format("store_raw.{} [%to + {}], %v{}\n", type, i * 8, i);
  }
  return fmt::format("func @{}(%from: ptr, %to: ptr) {{\n{}{}\n{}return\n}}\n", name, loads, middle,
                     stores);
}

class SlowCalls : public Embedder {};

TEST_P(SlowCalls, KeepEveryValueWhateverRegistersTheyUse) {
  const Program program =
      compile(copyAround("churn", "fence") + copyAround("barrier", "gc.call flush_satb()") +
              copyAround("poll", "gc.call poll()"));
  using Words = std::array<uint64_t, kWords>;
  const auto copy = [&](std::string_view function, const Words& from) {
    Words to{};
    invoke(program, function, {std::bit_cast<uint64_t>(&from), std::bit_cast<uint64_t>(&to)});
    return to;
  };
  int slowCalls = 0;
  onPoll = [&] {
    ++slowCalls;
    copy("churn", {});
  };
  Words words{};
  std::iota(words.begin(), words.end(), 0x0101'0101'0101'0101);
  EXPECT_EQ(copy("barrier", words), words);
  EXPECT_EQ(copy("poll", words), words);
  EXPECT_EQ(slowCalls, 2);
}

INSTANTIATE_TEST_SUITE_P(, SlowCalls, testing::ValuesIn(allSettings()));

}  // namespace
}  // namespace weir::test
