#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "backend/cpu.h"
#include "ir/graph/gc_model.h"
#include "passes/pipeline.h"
#include "weir/runtime_interface.h"

namespace weir {

struct CompileOptions {
  PipelineOptions pipeline;
  /// For testing the allocator: leaves it only a few registers.
  bool fewRegisters = false;
};

/// The processor that this process runs on.
backend::Cpu hostCpu();
/// That processor for the host's architecture, and the baseline for another.
backend::Cpu defaultCpu(backend::Architecture architecture);
/// Those for which this build can create an engine, the host's first.
std::vector<backend::Architecture> runnableArchitectures();

class Engine;
struct InstalledFunction;

/// The code of one module. Destroying it frees the code, which must not be running.
class CompiledModule {
 public:
  CompiledModule(const CompiledModule&) = delete;
  CompiledModule& operator=(const CompiledModule&) = delete;
  ~CompiledModule();

  /// The executable bytes of a function; it is entered at the first.
  std::span<const uint8_t> code(FunctionId function) const;
  /// How many of those bytes come before the cold code.
  size_t hotCodeSize(FunctionId function) const;

  /// Calls a function on the calling thread, whose runtime state is `thread`. Arguments are
  /// zero-extended, floats as their bits. A trap unwinds to here.
  Outcome invoke(void* thread, FunctionId function, std::span<const uint64_t> arguments) const;

 private:
  friend class Engine;
  explicit CompiledModule(Engine& engine);

  Engine& engine_;
  std::span<const uint8_t> memory_;
  std::vector<InstalledFunction> functions_;
};

/// Compiles for one processor, and owns the code memory. Code for another architecture than the
/// host's runs in a simulator. Several threads may use an engine at once. The model outlives the
/// engine, and the engine outlives its modules.
class Engine {
 public:
  /// `bindings` has a function for each runtime entry of the model.
  static absl::StatusOr<std::unique_ptr<Engine>> create(const GcModel& model,
                                                        const RuntimeBindings& bindings,
                                                        backend::Cpu cpu = hostCpu());
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Runs the pipeline on `module`, in place, and makes every function callable.
  absl::StatusOr<std::unique_ptr<CompiledModule>> compile(Module& module,
                                                          const CompileOptions& options = {});

  /// Visits and updates each reference in the compiled frames of a thread that is stopped at a
  /// safepoint, through nested calls of `invoke` too. Any thread may call it. Gives the number of
  /// frames.
  size_t visitRoots(void* thread, const RootVisitor& visitor) const;

  /// The code of a backend::FillFunction or CopyFunction for elements of 2^`sizeShift` bytes.
  const uint8_t* fillStub(unsigned sizeShift) const;
  const uint8_t* copyStub(unsigned sizeShift) const;

 private:
  friend class CompiledModule;
  struct State;
  explicit Engine(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Runs the pipeline on `module`, in place, and returns the disassembly of its functions.
absl::StatusOr<std::string> compileToAssembly(Module& module, const CompileOptions& options = {},
                                              backend::Cpu cpu = hostCpu());

/// The disassembly of the stubs that fill and copy.
absl::StatusOr<std::string> disassembleStubs(const GcModel& model, backend::Cpu cpu = hostCpu());

}  // namespace weir
