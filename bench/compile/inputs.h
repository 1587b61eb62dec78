#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace weir::bench {

struct Input {
  std::string timed;  // One function, with its callees.
  std::string whole;  // The same, in a program that runs it.
  std::string entry;  // Of that program.
};

/// A row of the report. Small functions come several to a row, so that a compiler cannot have the
/// branch predictor learn its way through one.
struct InputSet {
  std::string name;
  std::vector<Input> inputs;
};

/// The sets whose name matches a regular expression.
std::vector<InputSet> makeInputSets(const std::string& filter);

size_t countInstructions(const std::string& text);

}  // namespace weir::bench
