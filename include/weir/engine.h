#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <absl/status/statusor.h>

#include "weir/gdb_interface.h"
#include "weir/module.h"
#include "weir/runtime_interface.h"
#include "weir/unlinked_code.h"

namespace weir::jit {

/// The processor that code is for, in the words of `optdriver --target` and `--cpu`. By default it
/// is the one that this process runs on.
struct Target {
  std::string architecture{};  // "x86_64" or "aarch64".
  std::string cpu{};           // A model, then any `+feature` and `-feature`, with commas between.
};

/// The architectures for which this build can create an engine, the host's first.
WEIR_API std::vector<std::string> runnableArchitectures();

struct EngineOptions {
  /// Code for another architecture than the host's runs in a simulator.
  Target target{};
  /// A function for each runtime entry of the model.
  RuntimeBindings bindings{};
  /// A hook that holds a copy of its own engine would keep it for ever: capture a reference.
  Hooks hooks{};
  /// `weir_gdb()`, from <weir/gdb.h>, gives GDB the names and frames of the code.
  weir_gdb_interface gdb{};
  /// If set, a file for `perf inject --jit` is written there. docs/insight.md covers both.
  std::string perfFolder{};
};

/// Where compiled code is waiting, or trapped. The name lasts as long as the code.
struct SourcePosition {
  std::string_view function;
  uint32_t line = 0;
  uintptr_t address = 0;
};

struct CodeState;
struct EngineState;

/// The code of one module. It is freed with its last copy, and must not be running then.
class WEIR_API Code {
 public:
  Code(const Code&) = default;
  Code& operator=(const Code&) = default;
  ~Code() = default;

  /// The module's handles hold for its code. This gives the empty one for an unknown name.
  Function find(std::string_view name) const;
  Statistics statistics() const;

  /// Runs a function. `thread` is the calling thread's state, laid out as the model says. Arguments
  /// are zero-extended, floats as their bits. A trap is an outcome, and no error.
  absl::StatusOr<Outcome> invoke(void* thread, Function function,
                                 List<uint64_t> arguments = {}) const;

  /// A C function that takes the thread and then the arguments: `entry<int32_t, double>(f)` gives
  /// an `int32_t (*)(void*, double)`. A pointer stands for a ref or a ptr. After a trap it returns
  /// zero, and the thread's FrameAnchor says why.
  template <typename Result, typename... Parameters>
  absl::StatusOr<Result (*)(void*, Parameters...)> entry(Function function) const& {
    const absl::StatusOr<AnyFunction> found =
        checkedEntry(function, {typeFor<Parameters>()...}, typeFor<Result>());
    if (!found.ok()) return found.status();
    return reinterpret_cast<Result (*)(void*, Parameters...)>(*found);
  }
  using AnyFunction = void (*)();
  absl::StatusOr<AnyFunction> untypedEntry(Function function) const&;

  /// The machine code. Its first byte is the address for a Callee::Compiled call.
  absl::StatusOr<std::span<const uint8_t>> bytes(Function function) const&;

  // These would point into code that is about to be freed.
  template <typename...>
  void entry(Function) const&& = delete;
  void untypedEntry(Function) const&& = delete;
  void bytes(Function) const&& = delete;

 private:
  friend struct Internals;
  explicit Code(std::shared_ptr<CodeState> state) : state_(std::move(state)) {}

  template <typename T>
  static constexpr Type typeFor() {
    if constexpr (std::is_void_v<T>) {
      return Type::Void;
    } else if constexpr (std::is_pointer_v<T>) {
      return Type::Ptr;
    } else if constexpr (std::is_same_v<T, bool>) {
      return Type::Bool;
    } else {
      static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));
      if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::F32 : Type::F64;
      return sizeof(T) == 4 ? Type::I32 : Type::I64;
    }
  }
  absl::StatusOr<AnyFunction> checkedEntry(Function function, List<Type> parameters,
                                           Type result) const;

  std::shared_ptr<CodeState> state_;
};

/// Compiles modules of one model for one processor, and holds the externs and globals that they
/// share. Several threads may compile, bind and run at once.
class WEIR_API Engine {
 public:
  static absl::StatusOr<Engine> create(const Model& model, EngineOptions options = {});
  Engine(const Engine&) = default;
  Engine& operator=(const Engine&) = default;
  ~Engine() = default;

  Model model() const;

  /// The module is left as it is.
  absl::StatusOr<Code> compile(const Module& module, const CompileOptions& options = {});

  // The same in two steps, for code memory of your own.

  absl::StatusOr<UnlinkedCode> compileUnlinked(const Module& module,
                                               const CompileOptions& options = {});
  /// Writes the code into `buffer`, ready to run at `address`, which is aligned and may be
  /// anywhere. Make those bytes executable there, and keep them until the result is freed.
  absl::StatusOr<Code> link(const UnlinkedCode& code, std::span<uint8_t> buffer, uintptr_t address);

  // Externs. One may be bound before or after the code that calls it is compiled, and bound again
  // while that code runs.

  template <typename Result, typename... Parameters>
  absl::Status bind(std::string_view name, Result (*function)(Parameters...)) {
    return bindUntyped(name, reinterpret_cast<Code::AnyFunction>(function));
  }
  absl::Status bindUntyped(std::string_view name, Code::AnyFunction function);
  /// Freeing the code unbinds the extern.
  absl::Status bind(std::string_view name, const Code& code, Function function);
  absl::Status unbind(std::string_view name);
  /// What `address @name` gives: a Callee::Compiled target that follows every later binding.
  absl::StatusOr<const void*> externAddress(std::string_view name, List<Type> parameters,
                                            Type result = Type::Void,
                                            const ExternOptions& options = {});

  /// The eight bytes of a global, at first zero. A ref is held as a plain address.
  absl::StatusOr<uint64_t*> global(std::string_view name, Type type);

  /// An extern or a global lives while code names it. The engine also keeps one that is bound to a
  /// C function, or whose address it gave out, until this is called.
  void release(std::string_view name);

  // For the collector. Each thread that they look at is stopped at a safepoint.

  /// Visits and updates the references in a thread's compiled frames, and counts those frames.
  size_t visitFrameRoots(void* thread, const RootVisitor& visitor) const;
  /// Visits and updates the references in globals.
  void visitGlobalRoots(const RootVisitor& visitor) const;

  /// The position of each compiled frame of a thread, the innermost first.
  std::vector<SourcePosition> backtrace(void* thread) const;
  /// For the return address of a call or a trap in compiled code.
  std::optional<SourcePosition> positionAt(uintptr_t returnAddress) const;
  /// For the return address of a call at which objects may move.
  std::optional<StackMap> stackMapAt(uintptr_t returnAddress) const;

 private:
  friend struct Internals;
  explicit Engine(std::shared_ptr<EngineState> state) : state_(std::move(state)) {}

  std::shared_ptr<EngineState> state_;
};

/// A listing of a module's machine code.
WEIR_API absl::StatusOr<std::string> compileToAssembly(const Module& module,
                                                       const Target& target = {},
                                                       const CompileOptions& options = {});
/// The bytes of an ELF object for the system's linker: see docs/object-files.md.
WEIR_API absl::StatusOr<std::string> compileToObject(const Module& module,
                                                     const Target& target = {},
                                                     const CompileOptions& options = {});

}  // namespace weir::jit
