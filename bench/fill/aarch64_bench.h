#pragma once

#include <span>
#include <string>

#include "backend/stubs.h"

namespace weir::bench {

struct Algorithms {
  backend::Stubs older;
  backend::Stubs general;
  backend::Stubs simd;
};

struct Aarch64Options {
  std::string mca;  // The llvm-mca program; empty for none.
  bool showsEachLength;
};

/// Times them on an AArch64 host (aarch64_timed.cpp), and models them on any other
/// (aarch64_modelled.cpp).
void compare(const Algorithms& algorithms, const Aarch64Options& options);

}  // namespace weir::bench
