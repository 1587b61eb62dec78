#pragma once

#include <vector>

#include "backend/target.h"
#include "jit/engine.h"

namespace weir {

/// Takes every function of a module through the pipeline and the back end. One that was dropped
/// gets no bytes.
absl::StatusOr<std::vector<backend::ObjectCode>> generateCode(Module& module,
                                                              const backend::Target& target,
                                                              backend::Cpu cpu,
                                                              const CompileOptions& options);

}  // namespace weir
