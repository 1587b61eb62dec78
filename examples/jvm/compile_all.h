#pragma once

#include <string>
#include <vector>

#include "examples/jvm/vm/vm.h"

namespace weir::jvm {

/// Compiles, with every checker on, each method of the classes under `folders` whose names start
/// with one of `prefixes`, or of all of them if there is none. It runs nothing. It prints a report,
/// and returns whether all went well.
bool compileAll(const VmOptions& options, const ClassPath& folders,
                const std::vector<std::string>& prefixes);

}  // namespace weir::jvm
