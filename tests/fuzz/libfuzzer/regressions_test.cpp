// Replays the inputs that once broke the compiler. One whose name starts with "refused_" must be
// refused, and any other must compile.
#include <filesystem>
#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "tests/fuzz/libfuzzer/checks.h"
#include "tests/fuzz/libfuzzer/interpret.h"

namespace weir::fuzz {
namespace {

TEST(ParserFuzzing, Regressions) {
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(WEIR_REGRESSIONS)) {
    const std::filesystem::path& path = entry.path();
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    const auto check = path.extension() == ".model" ? checkModel : checkProgram;
    const bool isBad = path.filename().string().starts_with("refused_");
    // These steps reach each preset in each reference mode, and each set of options.
    for (unsigned choice = 0; choice <= UINT8_MAX; choice += 17) {
      const auto fate = check(text.str(), static_cast<uint8_t>(choice));
      ASSERT_EQ(fate, absl::StatusOr<Fate>(isBad ? Fate::Refused : Fate::Compiled))
          << path << ", choice " << choice << ": " << fate.status();
    }
    ++count;
  }
  EXPECT_GT(count, 0U);
}

TEST(ParserFuzzing, ThePresetsCompile) {
  for (size_t i = 0; i < preset::kCollectorNames.size(); ++i) {
    const auto fate =
        checkModel(preset::modelText({.collector = static_cast<preset::Collector>(i)}), 0);
    EXPECT_EQ(fate, absl::StatusOr<Fate>(Fate::Compiled)) << fate.status();
  }
}

TEST(ParserFuzzing, InterpretsEachFunctionOnEachKindOfObjectAndStopsEndlessOnes) {
  constexpr std::string_view kProgram = R"(
struct Node { next: ref }
func @spin() {
  jump loop
loop:
  %node = new Node
  jump loop
}
func @link(%node: ref) {
  store Node.next %node, %node
  return
}
)";
  for (unsigned choice = 0; choice <= UINT8_MAX; choice += 17) {
    // One call of @spin, then those of @link with a Node and with two kinds of array.
    EXPECT_EQ(interpretAll(kProgram, static_cast<uint8_t>(choice)), absl::StatusOr<size_t>(4));
  }
}

TEST(ParserFuzzing, DoesNotInterpretWhatIsAsUnsafeAsC) {
  const auto model = preset::createModel({});
  const auto isSafe = [&](const std::string& line) {
    return isSafeToInterpret(
        *parseModule(*model, "extern @free(ptr)\nfunc @f(%p: ptr) {\n" + line + "\nreturn\n}\n"));
  };
  EXPECT_TRUE(isSafe("call_indirect %p()"));
  EXPECT_FALSE(isSafe("call_indirect %p(), leaf"));
  EXPECT_FALSE(isSafe("call @free(%p)"));
  EXPECT_FALSE(isSafe("store_raw.i32 [%p], 0"));
}

}  // namespace
}  // namespace weir::fuzz
