#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "ir/graph/function.h"

namespace weir {

struct GcModel;

/// Each field is an alias class of its own.
struct Field {
  std::string name;
  Type type = Type::Void;
  uint32_t offset = 0;
  bool hasExactOffset = false;  // If not, Module::addStruct chooses it.
  StructId owner{};
};

struct StructType {
  std::string name;
  std::vector<FieldId> fields;  // The inherited ones first.
  uint32_t size = 0;
  uint64_t tag = 0;  // The header word of a new object.
  bool hasExactTag = false;
  std::optional<StructId> parent;
};

struct StructOptions {
  std::optional<uint64_t> tag;  // By default structs are numbered from the model's first tag.
  std::optional<StructId> parent;
};

/// A name that the module uses and an engine resolves. Modules that name it alike share it.
struct Symbol {
  enum class Kind : uint8_t {
    Function,  // `extern`: a C function or a compiled one.
    Variable,  // `global`: a word of the engine's, and a root if it holds a reference.
    Constant,  // The same, but only the collector changes it once code that reads it runs.
  };

  std::string name;
  Kind kind = Kind::Function;
  Type type = Type::Void;  // What it holds or returns.
  std::vector<Type> parameterTypes;
  bool isLeaf = false;  // A C function that never reaches a safepoint, calls back or throws.
};

/// Functions and the structs and symbols they use, under one GC model, which must outlive the
/// module.
class Module {
 public:
  static constexpr uint32_t kMaxStructSize = 1U << 24;

  explicit Module(const GcModel& model) : model_(&model) {}

  const GcModel& model() const { return *model_; }

  /// Lays the fields out: those with exact offsets first, then the rest in order, filling holes.
  absl::StatusOr<StructId> addStruct(std::string name, std::vector<Field> fields,
                                     const StructOptions& options = {});
  SymbolId addSymbol(Symbol symbol) { return symbols_.add(std::move(symbol)); }
  FunctionId addFunction(Function function) { return functions_.add(std::move(function)); }

  Function& operator[](FunctionId id) { return functions_[id]; }
  const Function& operator[](FunctionId id) const { return functions_[id]; }
  const StructType& operator[](StructId id) const { return structs_[id]; }
  const Symbol& operator[](SymbolId id) const { return symbols_[id]; }
  const Field& operator[](FieldId id) const { return fields_[id]; }

  IdVector<FunctionId, Function>& functions() { return functions_; }
  const IdVector<FunctionId, Function>& functions() const { return functions_; }
  IdRange<FunctionId> functionIds() const { return {0, functions_.size()}; }
  const IdVector<StructId, StructType>& structs() const { return structs_; }
  const IdVector<SymbolId, Symbol>& symbols() const { return symbols_; }
  uint32_t fieldCount() const { return fields_.size(); }

  std::optional<FunctionId> findFunction(std::string_view name) const;

 private:
  const GcModel* model_;
  IdVector<FunctionId, Function> functions_;
  IdVector<StructId, StructType> structs_;
  IdVector<FieldId, Field> fields_;
  IdVector<SymbolId, Symbol> symbols_;
};

}  // namespace weir
