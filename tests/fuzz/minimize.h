// Shrinks a failing program and its configuration, without letting it become another failure.
#pragma once

#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "tests/fuzz/judge.h"

namespace weir::fuzz {

struct Failure {
  std::string program;
  Configuration configuration;
  Verdict verdict;
};

/// Whether the same check failed in the same way, the same signal came, or the same call was the
/// first to differ and each side ended it in the same way. Values, lines and names may differ.
bool isSameFailure(const Verdict& a, const Verdict& b);

using Trial = llvm::function_ref<Verdict(const std::string& program, const Configuration&)>;

/// Gives the smallest variant that it finds for which `trial` gives the same failure.
Failure minimize(Failure failure, Trial trial);

}  // namespace weir::fuzz
