// Joins the compiler and the interpreter to the reference runtime.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <absl/status/statusor.h>

#include "backend/cpu.h"
#include "ir/graph/gc_model.h"
#include "runtime/execution/host.h"
#include "runtime/mutator.h"

namespace weir::runtime {

/// The preset model for a runtime's collector and heap. For `onlyKind`, see preset::Options.
std::unique_ptr<GcModel> createModel(const Runtime& runtime, std::string onlyKind = {});

/// Says why code of this model could not run on the reference runtime. Its bodies are trusted.
absl::Status checkFitsRuntime(const ModelDescription& description);

inline uint8_t& threadRegisterOf(ThreadLayout& thread, backend::Cpu cpu) {
  return cpu.architecture() == backend::Architecture::X86_64 ? thread.x86Register
                                                             : thread.aarch64Register;
}

/// A module that is ready to run on one runtime, with a Host as its embedder. The runtime and the
/// module's model must outlive it.
class Program {
 public:
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// The module as the passes left it.
  const Module& module() const { return module_; }

  /// Calls a function on the mutator's thread, whose frames are roots meanwhile. Several threads
  /// may call at once, and calls may nest. Values are as for CompiledModule::invoke, and a
  /// reference in the result is good until the next safepoint. Only the interpreter fails: see
  /// Interpreter::call.
  virtual absl::StatusOr<Outcome> call(Mutator& mutator, FunctionId function,
                                       std::span<const uint64_t> arguments) = 0;

  virtual absl::Status bind(SymbolId symbol, const void* cFunction) = 0;
  virtual absl::Status bind(SymbolId symbol, FunctionId function) = 0;
  virtual uint64_t& global(SymbolId symbol) = 0;

 protected:
  Program(Runtime& runtime, Module module, HostOptions options)
      : module_(std::move(module)), host_(runtime, *this, std::move(options)) {}

  Module module_;
  Host host_;
};

}  // namespace weir::runtime
