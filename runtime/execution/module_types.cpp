#include "runtime/execution/module_types.h"

#include <cstring>

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "ir/graph/evaluate.h"
#include "ir/graph/gc_model.h"
#include "ir/text/literal.h"
#include "runtime/host_access.h"

namespace weir::runtime {
namespace {

absl::Status cannotHold(std::string_view what, const absl::Status& cause) {
  return absl::InvalidArgumentError(
      fmt::format("the runtime cannot hold {}: {}", what, std::string(cause.message())));
}

/// Keeps a tag that is too large from wrapping to a valid one.
uint32_t clampTag(uint64_t tag) {
  return static_cast<uint32_t>(std::min<uint64_t>(tag, UINT32_MAX));
}

absl::Status registerStruct(Runtime& runtime, const Module& module, const weir::StructType& type) {
  StructType layout{.size = type.size};
  for (const FieldId id : type.fields) {
    const Field& field = module[id];
    if (field.type == Type::Ref) layout.strongOffsets.push_back(field.offset);
    if (field.type == Type::Weak) layout.weakOffsets.push_back(field.offset);
  }
  const absl::Status status = runtime.registerStruct(clampTag(type.tag), layout);
  return status.ok() ? status : cannotHold(fmt::format("struct '{}'", type.name), status);
}

absl::Status registerArray(Runtime& runtime, const Symbol& symbol) {
  llvm::StringRef name = symbol.name;
  uint64_t tag = 0;
  if (symbol.kind == Symbol::Kind::Function || !name.consume_front(kArrayPrefix) ||
      name.getAsInteger(0, tag)) {
    return absl::OkStatus();
  }
  const absl::Status status = runtime.registerArray(clampTag(tag), symbol.type);
  return status.ok() ? status : cannotHold(fmt::format("'@{}'", symbol.name), status);
}

uint64_t loadField(HostAccess& access, Address object, const Field& field) {
  if (field.type == Type::Ref) return access.loadRef(object, field.offset);
  if (field.type == Type::Weak) return access.loadWeak(object, field.offset);
  uint64_t bits = 0;
  std::memcpy(&bits, pointerTo(access.forRead(object) + field.offset),
              size_t{1} << sizeShift(field.type, 0));
  return normalize(field.type, bits);
}

}  // namespace

absl::Status registerTypes(Runtime& runtime, const Module& module) {
  absl::Status status;
  for (const weir::StructType& type : module.structs()) {
    status.Update(registerStruct(runtime, module, type));
  }
  for (const Symbol& symbol : module.symbols()) status.Update(registerArray(runtime, symbol));
  return status;
}

std::string formatValue(Type type, uint64_t bits) {
  if (isReference(type) && bits != 0) return "object";
  return formatLiteral(type, normalize(type, bits));
}

std::string describeValue(Mutator& mutator, const Module& module, Type type, uint64_t bits) {
  if (type != Type::Ref || bits == 0) return formatValue(type, bits);
  const uint32_t tag = HostAccess::tagOf(bits);
  if (const Type element = mutator.runtime().elementTypeOf(tag); element != Type::Void) {
    return fmt::format("{}[{}]", typeName(element), HostAccess::lengthOf(bits));
  }
  const auto found = llvm::find_if(
      module.structs(), [&](const weir::StructType& candidate) { return candidate.tag == tag; });
  if (found == module.structs().end()) return formatValue(type, bits);
  HostAccess access(mutator);
  std::vector<std::string> fields;
  for (const FieldId id : found->fields) {
    const Field& field = module[id];
    fields.push_back(
        fmt::format(" {}: {}", field.name,
                    formatValue(loadedType(field.type), loadField(access, bits, field))));
  }
  return fmt::format("{} {{{} }}", found->name, fmt::join(fields, ","));
}

}  // namespace weir::runtime
