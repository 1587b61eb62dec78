#include "examples/jvm/translate/symbols.h"

#include <fmt/core.h>

namespace weir::jvm {

jit::Struct declareStruct(jit::Module& module, const Class& type) {
  if (const jit::Struct declared = module.findStruct(type.name)) return declared;
  std::vector<jit::FieldDescription> fields;
  if (type.name == kObject) fields = {{kHashField, Type::I32, kHashOffset}};
  if (type.name == kMirror) fields = {{kTagField, Type::I64}, {kComparableField, Type::Bool}};
  for (const Field& field : type.fields) {
    if (!field.is(kStatic)) fields.push_back({field.uniqueName, field.storage()});
  }
  jit::StructOptions options{.tag = type.tag};
  if (type.superclass != nullptr) options.parent = declareStruct(module, *type.superclass);
  return module.addStruct(type.name, fields, options);
}

std::string subtypeTableName(const Class& type) { return "subtypes of " + type.name; }
std::string dispatchTableName(const Method& resolved) { return "targets of " + resolved.symbol; }
std::string stringName(std::string_view text) { return fmt::format("string {}", text); }
std::string stateName(const Class& type) { return "state of " + type.name; }

std::string staticName(const Field& field) {
  return fmt::format("static {}.{}", field.owner.name, field.uniqueName);
}

std::string mirrorName(const Class& type) {
  return fmt::format("{} {}", type.storage == Type::Ref ? "class" : "primitive", type.name);
}

}  // namespace weir::jvm
