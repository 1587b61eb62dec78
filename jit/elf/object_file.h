#pragma once

#include <string>

#include "jit/engine.h"

namespace weir {

/// Runs the pipeline on `module`, in place, and gives the bytes of an ELF object with its code, the
/// stubs and the stack maps: see docs/object-files.md.
absl::StatusOr<std::string> compileToObject(Module& module, const CompileOptions& options = {},
                                            backend::Cpu cpu = hostCpu());

}  // namespace weir
