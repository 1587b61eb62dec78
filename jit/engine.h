#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "backend/cpu.h"
#include "ir/graph/gc_model.h"
#include "jit/shared_symbol.h"
#include "passes/pipeline.h"
#include "weir/runtime_interface.h"

namespace weir {

struct CompileOptions {
  PipelineOptions pipeline;
  /// For testing the allocator: leaves it only a few registers.
  bool fewRegisters = false;
  /// For listings: notes the source line of every instruction.
  bool recordsLines = false;
  /// Otherwise a function's graph is freed before its registers are allocated, unless it is
  /// verified.
  bool keepsBodies = false;
};

/// The processor that this process runs on.
backend::Cpu hostCpu();
/// That processor for the host's architecture, and the baseline for another.
backend::Cpu defaultCpu(backend::Architecture architecture);
/// Those for which this build can create an engine, the host's first.
std::vector<backend::Architecture> runnableArchitectures();

class CodeObserver;
struct EngineCore;
struct InstalledFunction;
struct RelocatableModule;

/// Where compiled code is waiting, or trapped.
struct CodePosition {
  std::string_view function;  // Lasts as long as the code.
  uintptr_t address;
  uint32_t line;
};

/// The code of one module. Destroying it frees the code, which must not be running, and unbinds the
/// externs that are bound to it.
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
  /// zero-extended, floats as their bits. A trap or an exception that nothing catches ends here.
  Outcome invoke(void* thread, FunctionId function, std::span<const uint64_t> arguments) const;

  /// A C function that takes the thread and then the arguments. It is made when first asked for,
  /// and freed with the module. If the engine is simulated, only compiled code can call it.
  absl::StatusOr<const void*> entryPoint(FunctionId function) const;

  const InstalledFunction& installed(FunctionId function) const;
  bool belongsTo(const EngineCore& engine) const { return &engine == &engine_; }

 private:
  friend class Engine;
  struct Parts;
  CompiledModule(EngineCore& engine, std::unique_ptr<Parts> parts);

  EngineCore& engine_;
  std::unique_ptr<Parts> parts_;
  const InstalledFunction* functions_;
};

/// Compiles for one processor, and owns the code memory. Code for another architecture than the
/// host's runs in a simulator. Several threads may use an engine at once. The model outlives the
/// engine, and the engine outlives its modules and its symbols.
class Engine {
 public:
  /// `bindings` has a function for each runtime entry of the model.
  static absl::StatusOr<std::unique_ptr<Engine>> create(const GcModel& model,
                                                        const RuntimeBindings& bindings,
                                                        backend::Cpu cpu = hostCpu());
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  bool isSimulated() const;
  /// How many the simulator has run, in calls that have returned. It needs isSimulated().
  uint64_t simulatedInstructions() const;
  /// Not while code runs.
  void setHooks(Hooks hooks);
  /// It hears at once of the stubs, and then of all code that is installed or freed. To be called
  /// before the first compile.
  void addObserver(std::shared_ptr<CodeObserver> observer);

  /// Runs the pipeline on `module`, in place, and makes every function callable. Fails if it
  /// disagrees with an earlier declaration of one of its symbols. See `keepsBodies`.
  absl::StatusOr<std::unique_ptr<CompiledModule>> compile(Module& module,
                                                          const CompileOptions& options = {});

  // The same in two steps, for the embedder's own code memory: see relocatable_module.h.

  absl::StatusOr<RelocatableModule> compileRelocatable(Module& module,
                                                       const CompileOptions& options = {});
  /// Writes the code into `buffer`, ready to run at `address`, which may be anywhere. The embedder
  /// makes those bytes executable there, and keeps them until it destroys the result.
  absl::StatusOr<std::unique_ptr<CompiledModule>> link(RelocatableModule module,
                                                       std::span<uint8_t> buffer,
                                                       uintptr_t address);

  /// The symbol of that name. If nothing holds one, it is new, undeclared and unbound.
  absl::StatusOr<SymbolHandle> symbol(std::string_view name);
  /// The same, declared as a module would declare it.
  absl::StatusOr<SymbolHandle> declare(const Symbol& declaration);

  // Any thread may look at the frames of one that is stopped: at a safepoint, in a hook, or in a C
  // function that is no leaf. Both walks go through nested calls from the host.

  /// Visits and updates each reference in the frames, and the exception in flight. Gives the number
  /// of frames.
  size_t visitRoots(void* thread, const RootVisitor& visitor) const;
  /// The innermost first, until `visit` gives false.
  void walkFrames(void* thread, llvm::function_ref<bool(const CodePosition&)> visit) const;
  /// Visits and updates the references in globals.
  void visitGlobals(const RootVisitor& visitor) const;
  /// For a return address in compiled code, or that of an access which stands in for a null check.
  std::optional<CodePosition> positionAt(uintptr_t address) const;
  /// The function that holds a return address, with its stack maps (installed_code.h), or null.
  const InstalledFunction* functionAt(uintptr_t returnAddress) const;

  /// The code of a backend::FillFunction or CopyFunction for elements of 2^`sizeShift` bytes.
  const uint8_t* fillStub(unsigned sizeShift) const;
  const uint8_t* copyStub(unsigned sizeShift) const;

 private:
  struct OwnMemory {
    std::span<uint8_t> buffer;
    uintptr_t address;
  };

  explicit Engine(std::unique_ptr<EngineCore> core);
  absl::StatusOr<std::unique_ptr<CompiledModule>> install(RelocatableModule& module,
                                                          std::optional<OwnMemory> own);

  std::unique_ptr<EngineCore> core_;
};

/// Runs the pipeline on `module`, in place, and returns the disassembly of its functions.
absl::StatusOr<std::string> compileToAssembly(Module& module, const CompileOptions& options = {},
                                              backend::Cpu cpu = hostCpu());

/// The disassembly of the stubs that fill and copy.
absl::StatusOr<std::string> disassembleStubs(const GcModel& model, backend::Cpu cpu = hostCpu());

}  // namespace weir
