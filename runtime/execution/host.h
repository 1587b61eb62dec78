// The embedder of a module that runs by itself. What an embedder would do in C++, such a module
// says through the names of its functions and externs: docs/running.md lists them.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include <absl/status/statusor.h>

#include "interp/c_function.h"
#include "ir/graph/module.h"
#include "runtime/mutator.h"

namespace weir::runtime {

class Program;

/// How a call ended, with what a report of it needs from the heap.
struct Ending : Outcome {
  std::string details{};  // Whole lines: an uncaught exception, or the frames of a side exit.
};

/// To be called before the mutator's next safepoint.
Ending endingOf(Mutator& mutator, const Module& module, const Outcome& outcome);

struct HostOptions {
  std::string fileName = "<input>";
  /// Only an exception can unwind through a hook or a C function. So this gets a trap or a fault in
  /// code that the host called, and any side exit that the module does not resume. It must not
  /// return. Without it the first two abort the process, and such an exit is a plain trap.
  std::function<void(const absl::StatusOr<Ending>&)> onDeadEnd{};
  /// For each call from outside, if the program is interpreted: see interp::Environment.
  uint64_t mostSteps = UINT64_MAX;
};

class Host {
 public:
  Host(Runtime& runtime, Program& program, HostOptions options)
      : runtime_(runtime), program_(program), options_(std::move(options)) {}

  /// Before the passes: registers the module's types, checks it, and gives the hooks that it needs.
  absl::StatusOr<Hooks> prepare();
  /// Once it can run: binds its externs, and initialises its globals.
  absl::Status start();

 private:
  // Hooks and initialisers: host.cpp.
  const Module& module() const;
  std::optional<FunctionId> functionNamed(std::string_view name) const;
  absl::Status errorAt(uint32_t line, std::string_view problem) const;
  absl::Status checkSignature(FunctionId id, llvm::ArrayRef<Type> parameters, Type result) const;
  absl::Status checkArrayTag(const Function& function, const Node& maker) const;
  absl::Status checkFrames(const Function& function, NodeId id);
  absl::Status initialiseGlobals();
  Outcome callNested(void* thread, FunctionId function, std::span<const uint64_t> arguments);
  uint64_t finishFrames(void* thread, const SideExit& exit);
  [[noreturn]] void reportExit(void* thread, const SideExit& exit) const;
  [[noreturn]] void stop(const absl::StatusOr<Ending>& ending) const;

  // externs.cpp
  absl::Status bindExterns();
  absl::StatusOr<const void*> findCFunction(const Symbol& symbol, uint32_t line);
  void bindLate(std::string_view name);

  Runtime& runtime_;
  Program& program_;
  HostOptions options_;
  std::map<std::string, FunctionId, std::less<>> functions_;
  std::map<uint64_t, FunctionId> resumers_;  // By the id of a frame.
  IdVector<SymbolId, uint32_t> firstUses_;   // The line, or 0 if there is none.
  std::deque<interp::CFunction> madeFunctions_;
};

}  // namespace weir::runtime
