#include "tests/unit/support/cases.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace weir::test {
namespace {

Case readCase(const std::filesystem::path& path) {
  constexpr std::string_view kPrefix = "; result: ";
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  const std::string source = text.str();
  if (!source.starts_with(kPrefix)) throw std::runtime_error(path.string() + " states no result");
  return {path.stem(), source, source.substr(kPrefix.size(), source.find('\n') - kPrefix.size())};
}

}  // namespace

const std::vector<Case>& allCases() {
  static const std::vector<Case> kCases = [] {
    std::vector<Case> cases;
    for (const auto& entry : std::filesystem::directory_iterator(WEIR_CASES)) {
      if (entry.path().extension() == ".weir") cases.push_back(readCase(entry.path()));
    }
    std::ranges::sort(cases, {}, &Case::name);
    return cases;
  }();
  return kCases;
}

const Case& caseNamed(const std::string& name) {
  const auto found = std::ranges::find(allCases(), name, &Case::name);
  if (found == allCases().end()) throw std::runtime_error("no case is named " + name);
  return *found;
}

}  // namespace weir::test
