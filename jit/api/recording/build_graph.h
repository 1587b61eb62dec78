#pragma once

#include <optional>

#include "ir/graph/module.h"
#include "jit/api/recording/recording.h"

namespace weir::recording {

/// A fault that shows only in the graph.
struct Flaw {
  RegionId block;
  StepId user = StepId::None;   // If None, the block can be reached but has no terminator.
  StepId value = StepId::None;  // One that does not dominate the user.
  std::string_view problem{};   // Or else what the verifier would say of the user.
};

/// Gives `function`, which has only its parameters and its names, the recorded body. After a flaw
/// it is of no use.
std::optional<Flaw> buildGraph(const Module& module, Recording& recording, Function& function);

}  // namespace weir::recording
