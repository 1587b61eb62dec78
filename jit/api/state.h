// What the API's objects point to, and the way between them and the compiler's own types.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <llvm/ADT/StringMap.h>

#include "ir/graph/gc_model.h"
#include "weir/weir.h"

namespace weir::jit {

/// A number for the handles of a new module or builder, never 0.
uint32_t newOwner();

/// Thrown by the checks inside the API, and turned into a status at its edge.
struct Misuse {
  std::string message;
};

/// Throws unless `type` is one of `allowed`. It may be any number at all.
void requireType(Type type, TypeSet allowed, std::string_view role);
void requireName(std::string_view name);
void requireArguments(std::string_view callee, size_t parameters, size_t arguments);
/// `kind` is "value", "field" and so on; `place` is "function" or "module".
[[noreturn]] void rejectHandle(bool isEmpty, std::string_view kind, std::string_view place);

// These throw Misuse for a declaration that no module may have.
Symbol describeExtern(std::string_view name, List<Type> parameters, Type result,
                      const ExternOptions& options);
Symbol describeGlobal(std::string_view name, Type type, const GlobalOptions& options);

struct ModuleState {
  /// What has an `@` name.
  struct Named {
    bool isFunction;
    uint32_t index;
  };

  ModuleState(std::shared_ptr<const GcModel> sharedModel, weir::Module contents);

  // These throw Misuse for a handle that is not the module's.
  StructId idOf(Struct type) const;
  FieldId idOf(Field field) const;
  FunctionId idOf(Function function) const;
  SymbolId idOf(Extern function) const;
  SymbolId idOf(Global global) const;

  bool hasBody(FunctionId id) const { return !module[id][weir::Function::kEntry].isRemoved(); }
  /// Fails if a declaration did, or if a function has no body.
  absl::Status checkComplete() const;

  std::shared_ptr<const GcModel> model;
  weir::Module module;
  uint32_t owner = newOwner();
  absl::Status status;
  IdVector<FunctionId, absl::Status> failures;  // Why a builder gave a function no body.
  llvm::StringMap<Named> names;
  llvm::StringMap<StructId> structNames;
};

struct Internals {
  template <typename Object>
  static const auto& stateOf(const Object& object) {
    return object.state_;
  }
  static Recorder& recorderOf(Builder& builder) { return *builder.recorder_; }
  template <typename Object, typename State>
  static Object wrap(std::shared_ptr<State> state) {
    return Object(std::move(state));
  }
};

/// Runs `action`, which gives a Status or a StatusOr, and reports a Misuse the same way.
template <typename Action>
auto reportingMisuse(Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const Misuse& misuse) {
    return absl::InvalidArgumentError(misuse.message);
  }
}

}  // namespace weir::jit
