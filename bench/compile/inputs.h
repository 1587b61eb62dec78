#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ir/graph/gc_model.h"

namespace weir::bench {

struct Input {
  std::string timed;  // One function, with its callees.
  std::string whole;  // The same, in a program whose `@main` runs it.
};

/// A row of the report. Small functions come several to a row, so that a compiler cannot have the
/// branch predictor learn its way through one.
struct InputSet {
  std::string name;
  std::vector<Input> inputs;
};

/// The sets whose name matches a regular expression.
std::vector<InputSet> makeInputSets(const GcModel& model, const std::string& filter);

size_t countInstructions(const std::string& text);

}  // namespace weir::bench
