// The command-line options for the compiler and the reference runtime.
#pragma once

#include <memory>

#include <absl/status/statusor.h>
#include <llvm/Support/CommandLine.h>

#include "runtime/common/options.h"
#include "weir/engine.h"

namespace weir::tools {

struct SharedOptions {
  /// Its log, and its report of a failed verification, go to stderr. The latter exits with
  /// status 2.
  runtime::Options runtime;
  jit::Target target;
  jit::CompileOptions compile;
  bool namesBarriers = false;  // Whether --barriers was given.
  bool namesCollector = false;
  bool namesHeapSize = false;
  bool gcStatistics = false;  // See printStatistics.
};

/// The commands that take each kind of option.
struct FlagScopes {
  using Commands = llvm::cl::SubCommandGroup;

  Commands always{&llvm::cl::SubCommand::getTopLevel()};
  Commands compiling = always;  // Passes and targets.
  Commands executing = always;  // The heap's size and its phase.
  Commands running = always;    // Stress and logs.
  Commands verifying = always;
};

/// Declares the options while it lives, for llvm::cl::ParseCommandLineOptions.
class SharedFlags {
 public:
  explicit SharedFlags(const FlagScopes& scopes = {});
  SharedFlags(const SharedFlags&) = delete;
  SharedFlags& operator=(const SharedFlags&) = delete;
  ~SharedFlags();

  /// After parsing. The names of passes and processors are left for the compiler to check.
  absl::StatusOr<SharedOptions> read() const;

  // The groups of --help, for HideUnrelatedOptions and for a program's own options.
  llvm::cl::OptionCategory compiler{"Compiler"};
  llvm::cl::OptionCategory collector{"Collector"};

 private:
  struct Flags;
  std::unique_ptr<Flags> flags_;
};

}  // namespace weir::tools
