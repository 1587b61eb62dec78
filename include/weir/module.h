#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "weir/condition.h"
#include "weir/model.h"

namespace weir::jit {

using weir::Condition;
using weir::Op;
using weir::Type;

/// A list argument: a braced list, an array or a vector. It is read only during the call.
template <typename T>
using List = absl::Span<const T>;

/// Names a part of one module, or of one function that is being built; any other rejects it. A call
/// that fails gives the empty handle.
template <typename Kind>
struct Handle {
  uint32_t owner = 0;
  uint32_t index = 0;

  explicit operator bool() const { return owner != 0; }
  bool operator==(const Handle&) const = default;
};

using Struct = Handle<struct StructKind>;
using Field = Handle<struct FieldKind>;
using Function = Handle<struct FunctionKind>;
using Extern = Handle<struct ExternKind>;
using Global = Handle<struct GlobalKind>;

struct FieldDescription {
  std::string_view name;
  Type type = Type::Void;
  /// In bytes, counting the header. Fields without one follow in order, and fill holes.
  std::optional<uint32_t> offset{};
};

struct StructOptions {
  /// Its fields come first, and may be used on the new struct.
  Struct parent{};
  /// The header of a new object. By default, a module numbers structs from the model's first tag.
  std::optional<uint64_t> tag{};
};

struct FieldLayout {
  Field field;
  std::string name;
  Type type;
  uint32_t offset;
};

struct StructLayout {
  uint32_t size;
  uint64_t tag;
  std::vector<FieldLayout> fields;  // The inherited ones first.
};

enum class Inlining : uint8_t {
  Default,
  Never,
  Preferred,  // Past the usual limits of size and depth.
};

struct FunctionOptions {
  Inlining inlining = Inlining::Default;
  /// Only its module may use it, so it gets no code if every call is inlined.
  bool isPrivate = false;
  /// Reported for a stack overflow on entry.
  uint32_t line = 0;
};

struct ExternOptions {
  /// Promises a C function that never reaches a safepoint, calls compiled code or throws.
  bool isLeaf = false;
};

struct GlobalOptions {
  /// Promises that only the collector changes it once code that reads it has run.
  bool isConstant = false;
};

/// How far a function is lowered. Each stage includes those before it: see docs/lowered-ir.md.
enum class Stage : uint8_t { Source, Polled, SlowPaths, Barriers, Expanded };

struct CompileOptions {
  /// Names as for `optdriver --passes`, such as "checks,simplify". By default, all of them. The
  /// lowerings that code needs run in any case.
  std::optional<std::string> passes{};
  /// Leaves the passes that drop and combine barriers out of the default list.
  bool separateBarriers = false;
  /// Runs the verifier after every pass, and the checkers of barriers and of registers.
  bool verify = false;
  /// Fills in Statistics::barriers, which costs a little time.
  bool countBarriers = false;
};

struct BarrierCounts {
  uint64_t inserted = 0;
  uint64_t elided = 0;
  uint64_t coalesced = 0;    // Those that share a test of the GC state.
  uint64_t sharedTests = 0;  // The tests that they share.
};

/// What one compile did, over all its functions.
struct Statistics {
  uint64_t functions = 0;
  uint64_t codeSize = 0;     // In bytes.
  uint64_t hotCodeSize = 0;  // The part before each function's cold code.
  std::optional<BarrierCounts> barriers{};
};

struct ModuleState;
struct ScheduledFunction;

/// Functions that are compiled together, with the structs and symbols that they use. Functions,
/// externs and globals share one set of names.
///
/// A declaration that fails gives an empty handle. The module keeps the first such error, and
/// whatever is done with the module afterwards reports it.
class WEIR_API Module {
 public:
  explicit Module(const Model& model);
  /// Reads the text format of docs/ir.md. More may be added to the result.
  static absl::StatusOr<Module> parse(const Model& model, std::string_view text,
                                      std::string_view fileName = "<input>");
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;
  ~Module() = default;

  absl::Status status() const;
  Model model() const;

  Struct addStruct(std::string_view name, List<FieldDescription> fields,
                   const StructOptions& options = {});
  /// A field of the struct or of an ancestor. It is an error if there is none.
  Field field(Struct type, std::string_view name);
  absl::StatusOr<StructLayout> layoutOf(Struct type) const;

  /// A function may be called at once, and needs a Builder to give it a body before it is compiled.
  Function addFunction(std::string_view name, List<Type> parameters, Type result = Type::Void,
                       const FunctionOptions& options = {});
  /// An engine resolves externs and globals by name, across modules. To repeat a declaration gives
  /// the same handle.
  Extern addExtern(std::string_view name, List<Type> parameters, Type result = Type::Void,
                   const ExternOptions& options = {});
  Global addGlobal(std::string_view name, Type type, const GlobalOptions& options = {});

  // These give the empty handle if there is no such thing, which is no error.
  Struct findStruct(std::string_view name) const;
  Function findFunction(std::string_view name) const;
  Extern findExtern(std::string_view name) const;
  Global findGlobal(std::string_view name) const;
  std::vector<Function> functions() const;

  /// Text that `parse` and `optdriver` read.
  absl::StatusOr<std::string> print() const;

  /// Runs the middle-end on a copy, for which this module's handles hold too. It runs the passes up
  /// to the one that would take the code past `stage`, and the lowerings that are needed to get
  /// there.
  absl::StatusOr<Module> optimize(Stage stage = Stage::Expanded,
                                  const CompileOptions& options = {}) const;
  /// A function as it is now, in blocks, for a back end of your own.
  absl::StatusOr<ScheduledFunction> schedule(Function function) const;

 private:
  friend struct Internals;
  explicit Module(std::shared_ptr<ModuleState> state) : state_(std::move(state)) {}

  std::shared_ptr<ModuleState> state_;
};

}  // namespace weir::jit
