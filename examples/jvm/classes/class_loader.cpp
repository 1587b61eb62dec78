#include "examples/jvm/classes/class_loader.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <absl/cleanup/cleanup.h>

#include "examples/jvm/classfile/error.h"

namespace weir::jvm {
namespace {

void addOnce(std::vector<Class*>& list, Class* type) {
  if (std::ranges::find(list, type) == list.end()) list.push_back(type);
}

void inherit(Class& type, const Class& from) {
  for (Class* supertype : from.supertypes) addOnce(type.supertypes, supertype);
}

std::string uniqueFieldName(const Class& type, std::string_view name) {
  size_t namesakes = 0;
  for (const Class* holder = &type; holder != nullptr; holder = holder->superclass) {
    for (const Field& field : holder->fields) namesakes += field.member.name == name ? 1 : 0;
  }
  return namesakes == 0 ? std::string(name) : fmt::format("{}.{}", name, namesakes);
}

// A class brings along the interfaces that have default methods, the most general first.
void addInitialisedInterfaces(const Class& of, std::vector<Class*>& list) {
  for (Class* interface : of.interfaces) {
    addInitialisedInterfaces(*interface, list);
    const auto isDefault = [](const Member& method) {
      return (method.flags & (kAbstract | kStatic)) == 0;
    };
    if (interface->hasInitialiser && std::ranges::any_of(interface->file->methods, isDefault)) {
      addOnce(list, interface);
    }
  }
}

void planInitialisation(Class& type) {
  if (type.superclass != nullptr && !type.is(kInterface)) {
    if (type.superclass->hasInitialiser) type.initialisedFirst.push_back(type.superclass);
    addInitialisedInterfaces(type, type.initialisedFirst);
  }
  type.hasInitialiser = !type.initialisedFirst.empty() ||
                        type.findMethod("<clinit>()V") != nullptr ||
                        std::ranges::any_of(type.file->fields, &Member::initialValue);
}

}  // namespace

ClassLoader::ClassLoader(ClassPath path) : path_(std::move(path)) {
  for (const Primitive& primitive : kPrimitives)
    add(primitive.name, kFinal).storage = primitive.storage;
  byName_.clear();
}

Class& ClassLoader::load(std::string_view name) {
  if (const auto found = byName_.find(name); found != byName_.end()) return *found->second;
  checkClassName(name);
  if (name.starts_with('[')) {
    const auto* found = std::ranges::find(kPrimitives, name.substr(1), &Primitive::descriptor);
    return arrayOf(found == kPrimitives.end() ? load(classNameOf(name.substr(1)))
                                              : primitive(found - kPrimitives.begin()));
  }
  if (std::ranges::find(loading_, name) != loading_.end()) {
    throw Error("class {} inherits from itself", dotted(name));
  }
  loading_.push_back(name);
  const absl::Cleanup done = [this] { loading_.pop_back(); };
  return define(read(name));
}

Class* ClassLoader::tryLoad(std::string_view name) {
  try {
    return name.empty() ? nullptr : &load(name);
  } catch (const Error&) {
    return nullptr;
  }
}

std::unique_ptr<const ClassFile> ClassLoader::read(std::string_view name) const {
  for (const std::filesystem::path& folder : path_) {
    const std::filesystem::path path = folder / fmt::format("{}.class", name);
    const std::ifstream stream(path, std::ios::binary);
    if (!stream) continue;
    std::ostringstream bytes;
    bytes << stream.rdbuf();
    try {
      auto file = ClassFile::parse(std::move(bytes).str());
      if (file->name != name) throw Error("it holds class {}", dotted(file->name));
      return file;
    } catch (const Error& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
  }
  throw Error("class {} is not on the class path", dotted(name));
}

Class& ClassLoader::define(std::unique_ptr<const ClassFile> file) {
  const auto loadParent = [&](std::string_view name, uint16_t wanted) {
    Class& parent = load(name);
    if ((parent.flags & (kInterface | kFinal)) != wanted) {
      throw Error("class {} cannot {} {}", dotted(file->name), wanted == 0 ? "extend" : "implement",
                  dotted(name));
    }
    return &parent;
  };
  Class* superclass = file->superclass.empty() ? nullptr : loadParent(file->superclass, 0);
  std::vector<Class*> interfaces;
  for (const std::string_view name : file->interfaces)
    interfaces.push_back(loadParent(name, kInterface));

  Class& type = add(file->name, file->flags);
  type.superclass = superclass;
  type.interfaces = interfaces;
  if (superclass != nullptr) inherit(type, *superclass);
  for (const Class* interface : interfaces) inherit(type, *interface);
  for (const Member& field : file->fields) {
    type.fields.push_back({type, field, uniqueFieldName(type, field.name)});
  }
  for (const Member& method : file->methods) {
    type.methods.try_emplace(fmt::format("{}{}", method.name, method.descriptor), type, method);
  }
  type.file = std::move(file);
  planInitialisation(type);
  return type;
}

Class& ClassLoader::arrayOf(Class& element) {
  std::string name = fmt::format("[L{};", element.name);
  if (element.element != nullptr) name = "[" + element.name;
  if (element.storage != Type::Ref) {
    name = fmt::format("[{}", kPrimitives[element.tag - preset::kFirstStructTag].descriptor);
  }
  if (const auto found = byName_.find(name); found != byName_.end()) return *found->second;

  std::vector<Class*> supertypes = {&load(kObject), &load("java/lang/Cloneable"),
                                    &load("java/io/Serializable")};
  for (Class* supertype : element.supertypes) {
    if (supertype != &element) supertypes.push_back(&arrayOf(*supertype));
  }
  Class& array = add(name, element.flags & kFinal);
  array.element = &element;
  array.superclass = supertypes[0];
  array.supertypes.insert(array.supertypes.end(), supertypes.begin(), supertypes.end());
  return array;
}

Class& ClassLoader::add(std::string_view name, uint16_t flags) {
  const auto tag = static_cast<uint32_t>(preset::kFirstStructTag + classes_.size());
  if (tag == kTagLimit) throw Error("there are more than {} classes", classes_.size());
  Class& type = classes_.emplace_back();
  type.name = name;
  type.flags = flags;
  type.tag = tag;
  type.supertypes = {&type};
  byName_.emplace(name, &type);
  return type;
}

Method& ClassLoader::findMethod(std::string_view name) {
  const size_t dot = name.rfind('.', name.find('('));
  if (dot == std::string_view::npos) throw Error("'{}' is not of the form Class.method", name);
  std::string className(name.substr(0, dot));
  std::ranges::replace(className, '.', '/');
  const std::string_view wanted = name.substr(dot + 1);
  Class& type = load(className);
  if (Method* method = type.findMethod(wanted)) return *method;

  std::vector<Method*> found;
  std::string choices;
  for (auto& [key, method] : type.methods) {
    if (method.member.name != wanted) continue;
    found.push_back(&method);
    choices += fmt::format("\n  {}{}", name, method.member.descriptor);
  }
  if (found.empty()) throw Error("class {} has no method {}", dotted(className), wanted);
  if (found.size() > 1) throw Error("{} is overloaded, so name one of:{}", name, choices);
  return *found[0];
}

void ClassLoader::markInstantiated(Class& type) {
  if (std::ranges::find(type.instantiated, &type) != type.instantiated.end()) return;
  for (Class* supertype : type.supertypes) supertype->instantiated.push_back(&type);
}

}  // namespace weir::jvm
