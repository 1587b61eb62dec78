// The API's options and modules, made ready for the pipeline.
#pragma once

#include <memory>

#include "jit/api/state.h"
#include "jit/engine.h"
#include "passes/common/remarks.h"

namespace weir::jit {

absl::StatusOr<backend::Cpu> cpuFor(const Target& target);

/// Runs the middle-end up to `stage`, in place.
absl::Status lowerTo(Stage stage, weir::Module& module, const CompileOptions& options);

/// A copy of a module for a back end to consume, with its options.
struct Compilation {
  weir::Module module;
  weir::CompileOptions options;
  std::unique_ptr<Remarks> remarks;  // Null unless barriers are counted.
};

absl::StatusOr<Compilation> prepare(const ModuleState& source, const CompileOptions& options);

}  // namespace weir::jit
