#pragma once

#include <string>
#include <vector>

namespace weir::bench {

/// One file of bench/kernels/. It defines a function of the file's name, `@setup() -> ref`, and
/// `@run(%state: ref)`, which calls the kernel for a batch of operations.
struct Kernel {
  std::string name;
  std::string path;
  std::string source;
  double operations;              // In a batch: from the comment `; operations: N`.
  std::vector<std::string> sets;  // From the comment `; sets: A B`.
};

/// Those whose name or one of whose sets matches a regular expression, in order of name.
std::vector<Kernel> readKernels(const std::string& folder, const std::string& filter);

}  // namespace weir::bench
