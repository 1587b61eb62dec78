#include "weir/module.h"

#include <fmt/core.h>
#include <llvm/ADT/DenseSet.h>

#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "jit/api/lowering.h"
#include "jit/api/state.h"

namespace weir::jit {
namespace {

/// Runs a declaration, which gives an index, unless one has failed before.
template <typename Result, typename Action>
Result declare(ModuleState& state, std::string_view kind, std::string_view name, Action action) {
  if (!state.status.ok()) return {};
  try {
    requireName(name);
    return {state.owner, action()};
  } catch (const Misuse& misuse) {
    state.status =
        absl::InvalidArgumentError(fmt::format("{} '{:.200}': {}", kind, name, misuse.message));
    return {};
  }
}

void requireSignature(List<Type> parameters, Type result) {
  if (parameters.size() > weir::Function::kMostParameters) {
    throw Misuse{fmt::format("it has more than {} parameters", weir::Function::kMostParameters)};
  }
  for (const Type type : parameters) requireType(type, kValueTypes, "a parameter");
  requireType(result, OpInfo::kResultTypes, "the result");
}

uint32_t addSymbol(ModuleState& state, Symbol symbol) {
  const auto [entry, isNew] = state.names.try_emplace(
      symbol.name, ModuleState::Named{false, state.module.symbols().size()});
  if (isNew) return indexOf(state.module.addSymbol(std::move(symbol)));
  if (entry->second.isFunction) throw Misuse{"a function has that name"};
  const Symbol& earlier = state.module[static_cast<SymbolId>(entry->second.index)];
  if (earlier.kind != symbol.kind || earlier.type != symbol.type ||
      earlier.parameterTypes != symbol.parameterTypes || earlier.isLeaf != symbol.isLeaf) {
    throw Misuse{"it differs from an earlier declaration of that name"};
  }
  return entry->second.index;
}

template <typename Result>
Result findSymbol(const ModuleState& state, std::string_view name) {
  const auto found = state.names.find(name);
  if (found == state.names.end() || found->second.isFunction) return {};
  const Symbol& symbol = state.module[static_cast<SymbolId>(found->second.index)];
  if ((symbol.kind == Symbol::Kind::Function) != std::is_same_v<Result, Extern>) return {};
  return {state.owner, found->second.index};
}

std::vector<weir::Field> checkedFields(List<FieldDescription> descriptions) {
  std::vector<weir::Field> fields;
  fields.reserve(descriptions.size());
  llvm::SmallDenseSet<llvm::StringRef, 16> names;
  for (const auto& [name, type, offset] : descriptions) {
    requireName(name);
    if (!names.insert(name).second) throw Misuse{fmt::format("field '{}' comes twice", name)};
    requireType(type, kFieldTypes, "a field");
    fields.push_back({std::string(name), type, offset.value_or(0), offset.has_value()});
  }
  return fields;
}

}  // namespace

Module::Module(const Model& model) {
  const auto& shared = Internals::stateOf(model);
  state_ = std::make_shared<ModuleState>(shared, weir::Module(*shared));
}

absl::StatusOr<Module> Module::parse(const Model& model, std::string_view text,
                                     std::string_view fileName) {
  const auto& shared = Internals::stateOf(model);
  absl::StatusOr<weir::Module> parsed = parseModule(*shared, text, fileName);
  if (!parsed.ok()) return parsed.status();
  return Module(std::make_shared<ModuleState>(shared, *std::move(parsed)));
}

absl::Status Module::status() const { return state_->status; }

Model Module::model() const { return Internals::wrap<Model>(state_->model); }

Struct Module::addStruct(std::string_view name, List<FieldDescription> fields,
                         const StructOptions& options) {
  return declare<Struct>(*state_, "struct", name, [&] {
    if (state_->structNames.contains(name)) throw Misuse{"it is already defined"};
    weir::StructOptions layout{.tag = options.tag};
    if (options.parent) layout.parent = state_->idOf(options.parent);
    const absl::StatusOr<StructId> id =
        state_->module.addStruct(std::string(name), checkedFields(fields), layout);
    if (!id.ok()) throw Misuse{std::string(id.status().message())};
    state_->structNames.try_emplace(name, *id);
    return indexOf(*id);
  });
}

Field Module::field(Struct type, std::string_view name) {
  return declare<Field>(*state_, "field", name, [&] {
    const StructType& owner = state_->module[state_->idOf(type)];
    for (const FieldId id : llvm::reverse(owner.fields)) {
      if (state_->module[id].name == name) return indexOf(id);
    }
    throw Misuse{fmt::format("struct '{}' has no such field", owner.name)};
  });
}

absl::StatusOr<StructLayout> Module::layoutOf(Struct type) const {
  if (!state_->status.ok()) return state_->status;
  return reportingMisuse([&]() -> absl::StatusOr<StructLayout> {
    const StructType& found = state_->module[state_->idOf(type)];
    StructLayout layout{found.size, found.tag, {}};
    for (const FieldId id : found.fields) {
      const weir::Field& member = state_->module[id];
      layout.fields.push_back(
          {{state_->owner, indexOf(id)}, member.name, member.type, member.offset});
    }
    return layout;
  });
}

Function Module::addFunction(std::string_view name, List<Type> parameters, Type result,
                             const FunctionOptions& options) {
  return declare<Function>(*state_, "function", name, [&] {
    requireSignature(parameters, result);
    if (options.inlining > Inlining::Preferred) throw Misuse{"there is no such kind of inlining"};
    weir::Function function(std::string(name), {parameters.begin(), parameters.end()}, result);
    function.noInline = options.inlining == Inlining::Never;
    function.prefersInline = options.inlining == Inlining::Preferred;
    function.isPrivate = options.isPrivate;
    function.line = options.line;
    const ModuleState::Named named{true, state_->module.functions().size()};
    if (!state_->names.try_emplace(name, named).second) throw Misuse{"the name is taken"};
    state_->failures.add();
    return indexOf(state_->module.addFunction(std::move(function)));
  });
}

Extern Module::addExtern(std::string_view name, List<Type> parameters, Type result,
                         const ExternOptions& options) {
  return declare<Extern>(*state_, "extern", name, [&] {
    return addSymbol(*state_, describeExtern(name, parameters, result, options));
  });
}

Global Module::addGlobal(std::string_view name, Type type, const GlobalOptions& options) {
  return declare<Global>(*state_, "global", name,
                         [&] { return addSymbol(*state_, describeGlobal(name, type, options)); });
}

Symbol describeExtern(std::string_view name, List<Type> parameters, Type result,
                      const ExternOptions& options) {
  requireSignature(parameters, result);
  return {std::string(name),
          Symbol::Kind::Function,
          result,
          {parameters.begin(), parameters.end()},
          options.isLeaf};
}

Symbol describeGlobal(std::string_view name, Type type, const GlobalOptions& options) {
  requireType(type, kElementTypes, "a global");
  return {std::string(name), options.isConstant ? Symbol::Kind::Constant : Symbol::Kind::Variable,
          type};
}

Struct Module::findStruct(std::string_view name) const {
  const auto found = state_->structNames.find(name);
  if (found == state_->structNames.end()) return {};
  return {state_->owner, indexOf(found->second)};
}

Function Module::findFunction(std::string_view name) const {
  const auto found = state_->names.find(name);
  if (found == state_->names.end() || !found->second.isFunction) return {};
  return {state_->owner, found->second.index};
}

Extern Module::findExtern(std::string_view name) const { return findSymbol<Extern>(*state_, name); }

Global Module::findGlobal(std::string_view name) const { return findSymbol<Global>(*state_, name); }

std::vector<Function> Module::functions() const {
  std::vector<Function> all;
  for (const FunctionId id : state_->module.functionIds()) {
    if (!state_->module[id].isDropped) all.push_back({state_->owner, indexOf(id)});
  }
  return all;
}

absl::StatusOr<std::string> Module::print() const {
  if (absl::Status status = state_->checkComplete(); !status.ok()) return status;
  return printModule(state_->module);
}

absl::StatusOr<Module> Module::optimize(Stage stage, const CompileOptions& options) const {
  if (absl::Status status = state_->checkComplete(); !status.ok()) return status;
  auto copy = std::make_shared<ModuleState>(*state_);
  if (absl::Status status = lowerTo(stage, copy->module, options); !status.ok()) return status;
  return Module(std::move(copy));
}

}  // namespace weir::jit
