#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "backend/cpu.h"
#include "passes/pass_table.h"
#include "runtime/common/options.h"

namespace weir::optdriver {

enum class Command : uint8_t { Compile, ListPasses, Run, Bench, Reduce };
enum class Emit : uint8_t { Ir, Graph, Dot, Html, Assembly, Object, Stubs, Model };
enum class RemarkFormat : uint8_t { Text, Json };
enum class EngineKind : uint8_t { Native, Interpreter };

/// The command line, checked. An empty optional is an option that was not given.
struct Options {
  Command command = Command::Compile;
  std::string input;  // "-" is standard input.

  backend::Cpu cpu;
  std::optional<PassList> passes;
  std::optional<BarrierMode> barriers;
  bool printAfterAll = false;
  bool timePasses = false;
  std::optional<RemarkFormat> remarks;
  bool statistics = false;
  bool verify = false;
  bool fewRegisters = false;

  /// Compiling alone uses only the collector and the reference mode.
  runtime::Options runtime;
  bool namesCollector = false;
  std::string modelFile;  // Empty for the collector's preset.
  std::optional<uint8_t> threadRegister;

  Emit emit = Emit::Ir;
  std::string output;  // "-" is standard output.

  std::string entry;
  std::string setup;  // Empty for none.
  std::vector<std::string> arguments;
  EngineKind engine = EngineKind::Native;
  unsigned threads = 1;
  bool counts = false;
  bool gcStatistics = false;
  bool json = false;
  bool gdb = false;
  std::string perfFolder;  // Empty for none.

  /// For `reduce`, whose command is the arguments.
  std::string match;
  std::optional<unsigned> timeoutSeconds;

  /// The input as messages name it.
  std::string inputName() const { return input == "-" ? "<stdin>" : input; }
};

/// Exits by itself after --help, --version or an unknown option.
absl::StatusOr<Options> parseCommandLine(std::span<char*> words);

}  // namespace weir::optdriver
