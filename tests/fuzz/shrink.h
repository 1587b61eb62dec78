#pragma once

#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>

namespace weir::fuzz {

/// Makes a generated program smaller for as long as `stillFails` holds. Every program that it tries
/// is well formed, but may trap, misuse a reference or never end. `@main` is left as it is.
std::string shrink(const std::string& program,
                   llvm::function_ref<bool(const std::string&)> stillFails);

}  // namespace weir::fuzz
