#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace weir::test {

/// A program in tests/lit/cases.
struct Case {
  std::string name;
  std::string source;
  std::string result;  // Of @main, from the first line: a literal, or "trap" and its kind.
};

const std::vector<Case>& allCases();
const Case& caseNamed(const std::string& name);

inline std::ostream& operator<<(std::ostream& out, const Case& sample) {
  return out << sample.name;
}

}  // namespace weir::test
