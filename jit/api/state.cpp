#include "jit/api/state.h"

#include <atomic>

#include <fmt/core.h>

#include "ir/graph/signature.h"
#include "ir/limits.h"

namespace weir::jit {
namespace {

template <typename Id, typename Kind>
Id checkedId(Handle<Kind> handle, uint32_t owner, uint32_t count, std::string_view kind) {
  if (handle.owner != owner || handle.index >= count) rejectHandle(!handle, kind, "module");
  return static_cast<Id>(handle.index);
}

}  // namespace

// An address would not do: the next builder is likely to get that of the last, and its stale
// handles would pass.
uint32_t newOwner() {
  static std::atomic<uint32_t> last;
  for (;;) {
    if (const uint32_t owner = last.fetch_add(1, std::memory_order_relaxed) + 1) return owner;
  }
}

void requireType(Type type, TypeSet allowed, std::string_view role) {
  const auto number = static_cast<unsigned>(type);
  if (number >= kTypeCount) throw Misuse{fmt::format("{} has an unknown type", role)};
  if (allowed.contains(type)) return;
  throw Misuse{fmt::format("{} must be {}, not {}", role, describe(allowed), typeName(type))};
}

void requireName(std::string_view name) {
  if (name.empty()) throw Misuse{"the name is empty"};
  if (name.size() > limits::kNameBytes) {
    throw Misuse{fmt::format("the name has more than {} bytes", limits::kNameBytes)};
  }
}

void requireArguments(std::string_view callee, size_t parameters, size_t arguments) {
  if (arguments == parameters) return;
  throw Misuse{fmt::format("@{} takes {} argument{}, not {}", callee, parameters,
                           parameters == 1 ? "" : "s", arguments)};
}

void rejectHandle(bool isEmpty, std::string_view kind, std::string_view place) {
  throw Misuse{isEmpty ? fmt::format("the {} is an empty handle", kind)
                       : fmt::format("the {} belongs to another {}", kind, place)};
}

ModuleState::ModuleState(std::shared_ptr<const GcModel> sharedModel, weir::Module contents)
    : model(std::move(sharedModel)),
      module(std::move(contents)),
      failures(module.functions().size()) {
  for (const FunctionId id : module.functionIds()) {
    names.try_emplace(module[id].name(), Named{true, indexOf(id)});
  }
  for (const SymbolId id : IdRange<SymbolId>(0, module.symbols().size())) {
    names.try_emplace(module[id].name, Named{false, indexOf(id)});
  }
  for (const StructId id : IdRange<StructId>(0, module.structs().size())) {
    structNames.try_emplace(module[id].name, id);
  }
}

StructId ModuleState::idOf(Struct type) const {
  return checkedId<StructId>(type, owner, module.structs().size(), "struct");
}

FieldId ModuleState::idOf(Field field) const {
  return checkedId<FieldId>(field, owner, module.fieldCount(), "field");
}

FunctionId ModuleState::idOf(Function function) const {
  const auto id = checkedId<FunctionId>(function, owner, module.functions().size(), "function");
  if (module[id].isDropped) {
    throw Misuse{fmt::format("@{} is private, and was dropped by inlining", module[id].name())};
  }
  return id;
}

SymbolId ModuleState::idOf(Extern function) const {
  const auto id = checkedId<SymbolId>(function, owner, module.symbols().size(), "extern");
  if (module[id].kind != Symbol::Kind::Function) rejectHandle(false, "extern", "module");
  return id;
}

SymbolId ModuleState::idOf(Global global) const {
  const auto id = checkedId<SymbolId>(global, owner, module.symbols().size(), "global");
  if (module[id].kind == Symbol::Kind::Function) rejectHandle(false, "global", "module");
  return id;
}

absl::Status ModuleState::checkComplete() const {
  if (!status.ok()) return status;
  for (const FunctionId id : module.functionIds()) {
    if (hasBody(id)) continue;
    if (!failures[id].ok()) return failures[id];
    return absl::FailedPreconditionError(
        fmt::format("@{} has no body: finish a builder for it", module[id].name()));
  }
  return absl::OkStatus();
}

}  // namespace weir::jit
