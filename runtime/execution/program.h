// Joins the compiler and the interpreter to the reference runtime.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <absl/status/statusor.h>

#include "ir/graph/gc_model.h"
#include "runtime/mutator.h"

namespace weir::runtime {

/// The preset model for a runtime's collector and heap. For `onlyKind`, see preset::Options.
std::unique_ptr<GcModel> createModel(const Runtime& runtime, std::string onlyKind = {});

/// Tells the collector where the references in the module's structs are.
absl::Status registerStructs(Runtime& runtime, const Module& module);

/// A module that is ready to run on one runtime. The module's model must outlive it.
class Program {
 public:
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// The module as the passes left it.
  const Module& module() const { return module_; }

  /// Calls a function on the mutator's thread, whose frames are roots meanwhile. Several threads
  /// may call at once. Values are as for CompiledModule::invoke, and a reference in the result is
  /// good until the next safepoint. Only the interpreter fails: see Interpreter::call.
  virtual absl::StatusOr<Outcome> call(Mutator& mutator, FunctionId function,
                                       std::span<const uint64_t> arguments) = 0;

 protected:
  explicit Program(Module module) : module_(std::move(module)) {}

 private:
  Module module_;
};

}  // namespace weir::runtime
