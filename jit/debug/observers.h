// Tells debuggers and profilers the names and the frames of an engine's code.
#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "jit/engine.h"
#include "jit/installed_code.h"
#include "weir/gdb_interface.h"

namespace weir {

/// Gives GDB an object file in memory for each piece of code.
absl::StatusOr<std::shared_ptr<CodeObserver>> createGdbObserver(weir_gdb_interface gdb);

/// Appends to jit-PID.dump in `folder`, from which `perf inject --jit` makes an object file for
/// each function. The engines of a process may share that file.
absl::StatusOr<std::shared_ptr<CodeObserver>> createPerfObserver(const std::string& folder);

/// Adds the observers that are asked for: GDB's unless `gdb` is null, and perf's unless the folder
/// is empty.
absl::Status attachTools(Engine& engine, weir_gdb_interface gdb, const std::string& perfFolder);

}  // namespace weir
