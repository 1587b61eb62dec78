#include <regex>

#include <gtest/gtest.h>

#include "examples/jvm/tests/support.h"

namespace weir::jvm {
namespace {

TEST(Includes, AreOnlyThoseOfAnEmbedder) {
  const std::regex allowed(
      R"(#include (<[a-z_.]+>|<(weir|absl|fmt|llvm|gtest|gmock)/.*|"examples/jvm/.*|"tools/common/.*|)"
      R"x("runtime/(runtime|mutator|host_access)\.h"))x");
  size_t count = 0;
  for (const std::filesystem::path& path :
       std::filesystem::recursive_directory_iterator(WEIR_JVM_SOURCES)) {
    if (path.extension() != ".h" && path.extension() != ".cpp") continue;
    std::istringstream lines(readFile(path));
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("#include")) continue;
      ++count;
      EXPECT_TRUE(std::regex_match(line, allowed)) << path << ": " << line;
    }
  }
  EXPECT_GT(count, 50);
}

}  // namespace
}  // namespace weir::jvm
