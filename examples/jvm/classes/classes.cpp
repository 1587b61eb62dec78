// The section numbers are those of the Java Virtual Machine Specification.
#include "examples/jvm/classes/classes.h"

#include <algorithm>

#include "examples/jvm/classfile/error.h"

namespace weir::jvm {
namespace {

Method* findOverridable(Class& type, std::string_view key) {
  Method* method = type.findMethod(key);
  return method != nullptr && !method->is(kPrivate | kStatic) ? method : nullptr;
}

// 5.4.5: a package-private method is overridden from its package, or through a method in between.
bool overrides(const Method& lower, const Method& upper) {
  if (upper.is(kPublic | kProtected) || lower.owner.package() == upper.owner.package()) {
    return true;
  }
  for (Class* type = lower.owner.superclass; type != nullptr && type != &upper.owner;
       type = type->superclass) {
    const Method* middle = findOverridable(*type, upper.key());
    if (middle != nullptr && overrides(lower, *middle) && overrides(*middle, upper)) return true;
  }
  return false;
}

// 5.4.3.3: the methods of superinterfaces that no subinterface among them declares again.
std::vector<Method*> maximallySpecific(const Class& type, std::string_view key) {
  std::vector<Method*> found;
  for (Class* supertype : type.supertypes) {
    Method* method = supertype->is(kInterface) ? findOverridable(*supertype, key) : nullptr;
    const auto isBelow = [&](const Method* other) { return other->owner.isSubtypeOf(*supertype); };
    if (method == nullptr || std::ranges::any_of(found, isBelow)) continue;
    std::erase_if(found, [&](const Method* other) { return supertype->isSubtypeOf(other->owner); });
    found.push_back(method);
  }
  return found;
}

Method* onlyDefault(std::vector<Method*> methods) {
  std::erase_if(methods, [](const Method* method) { return method->is(kAbstract); });
  return methods.size() == 1 ? methods[0] : nullptr;
}

// 2.9.3: such a method takes whatever descriptor it is called with.
const Member* findSignaturePolymorphic(const Class& type, std::string_view name) {
  if (type.name != "java/lang/invoke/MethodHandle" && type.name != "java/lang/invoke/VarHandle") {
    return nullptr;
  }
  const auto found = std::ranges::find(type.file->methods, name, &Member::name);
  return found != type.file->methods.end() && (found->flags & kNative) != 0 ? &*found : nullptr;
}

// 5.4.3.2
Field* findField(Class& type, std::string_view name, std::string_view descriptor) {
  for (Field& field : type.fields) {
    if (field.member.name == name && field.member.descriptor == descriptor) return &field;
  }
  for (Class* interface : type.interfaces) {
    if (Field* field = findField(*interface, name, descriptor)) return field;
  }
  return type.superclass != nullptr ? findField(*type.superclass, name, descriptor) : nullptr;
}

}  // namespace

Method::Method(Class& ownedBy, const Member& declared)
    : owner(ownedBy),
      member(declared),
      symbol(fmt::format("{}.{}{}", owner.name, member.name, member.descriptor)),
      descriptor(parseMethodDescriptor(member.descriptor)),
      result(loadedType(storageOf(descriptor.result))) {
  if (!is(kStatic)) parameters.push_back(Type::Ref);
  for (const std::string_view parameter : descriptor.parameters) {
    parameters.push_back(loadedType(storageOf(parameter)));
  }
}

std::string Method::javaName() const {
  return fmt::format("{}.{}", dotted(owner.name), member.name);
}

bool Class::isSubtypeOf(const Class& other) const {
  return std::ranges::find(supertypes, &other) != supertypes.end();
}

Method* Class::findMethod(std::string_view key) {
  const auto found = methods.find(key);
  return found != methods.end() ? &found->second : nullptr;
}

Method& Class::syntheticMethod(std::string_view methodName, std::string_view descriptor,
                               uint16_t methodFlags) {
  const std::string key = fmt::format("{}{}", methodName, descriptor);
  if (Method* method = findMethod(key)) return *method;
  synthetics_.push_back({std::string(methodName), std::string(descriptor)});
  Synthetic& kept = synthetics_.back();
  kept.member = {.flags = methodFlags, .name = kept.name, .descriptor = kept.descriptor};
  return methods.try_emplace(key, *this, kept.member).first->second;
}

Field& Class::resolveField(std::string_view fieldName, std::string_view descriptor) {
  if (Field* field = findField(*this, fieldName, descriptor)) return *field;
  throw Error("class {} has no field {} of type {}", dotted(name), fieldName, descriptor);
}

// 5.4.3.3 and 5.4.3.4
Method& Class::resolveMethod(std::string_view methodName, std::string_view descriptor) {
  const std::string key = fmt::format("{}{}", methodName, descriptor);
  for (Class* type = this; type != nullptr; type = type->superclass) {
    Method* method = type->findMethod(key);
    if (method != nullptr && (type == this || !is(kInterface) || method->is(kPublic)))
      return *method;
    if (const Member* member = findSignaturePolymorphic(*type, methodName)) {
      return type->syntheticMethod(methodName, descriptor, member->flags);
    }
    if (methodName == "<init>") break;
  }
  const std::vector<Method*> inherited = maximallySpecific(*this, key);
  if (Method* method = onlyDefault(inherited)) return *method;
  if (inherited.empty()) throw Error("class {} has no method {}", dotted(name), key);
  return *inherited[0];
}

// 5.4.6
Method* Class::select(Method& resolved) {
  if (!isSubtypeOf(resolved.owner)) return nullptr;
  for (Class* type = this; type != nullptr; type = type->superclass) {
    Method* method = findOverridable(*type, resolved.key());
    if (method != nullptr && overrides(*method, resolved)) return method;
  }
  return onlyDefault(maximallySpecific(*this, resolved.key()));
}

}  // namespace weir::jvm
