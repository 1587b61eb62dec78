#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "jit/engine.h"

namespace weir::optdriver {

/// Compiles `module`, in place, and gives one self-contained page with a column for the source, for
/// each pass and for the assembly.
absl::StatusOr<std::string> compileToPage(Module& module, CompileOptions options, backend::Cpu cpu,
                                          std::string_view fileName, std::string_view source);

}  // namespace weir::optdriver
