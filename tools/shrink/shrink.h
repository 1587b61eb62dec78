#pragma once

#include <string>
#include <string_view>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ir/graph/gc_model.h"

namespace weir {

/// Makes a program, which must parse, smaller for as long as `stillFails` holds. Every program that
/// it tries is well formed, but may trap, misuse a reference or never end. The function named
/// `frozen` is left as it is.
std::string shrink(const GcModel& model, const std::string& program,
                   llvm::function_ref<bool(const std::string&)> stillFails,
                   std::string_view frozen = {});

}  // namespace weir
