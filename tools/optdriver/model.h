// The GC model that the command line names: a preset, or a file.
#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "ir/graph/gc_model.h"
#include "runtime/runtime.h"
#include "tools/optdriver/options.h"

namespace weir::optdriver {

/// For compiling alone, with no heap.
absl::StatusOr<std::unique_ptr<GcModel>> loadModel(const Options& options);

/// What --emit=model prints.
absl::StatusOr<std::string> presetText(const Options& options);

struct Machine {
  std::unique_ptr<runtime::Runtime> runtime;
  std::unique_ptr<GcModel> model;
};

/// A runtime, and the model for its heap. Fails for a model that does not fit the runtime.
absl::StatusOr<Machine> createMachine(const Options& options);

}  // namespace weir::optdriver
