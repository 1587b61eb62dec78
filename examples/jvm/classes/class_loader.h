#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>
#include <weir/preset_abi.h>

#include "examples/jvm/classes/classes.h"

namespace weir::jvm {

using ClassPath = std::vector<std::filesystem::path>;

/// Loads and links classes when they are first asked for, and gives each a tag. Loading runs no
/// Java code, so a program cannot tell when it happens.
class ClassLoader {
 public:
  static constexpr uint32_t kTagLimit = 1U << 15;

  explicit ClassLoader(ClassPath path);
  ClassLoader(const ClassLoader&) = delete;
  ClassLoader& operator=(const ClassLoader&) = delete;

  /// By a name such as `java/lang/String` or `[I`. A missing or malformed class is an Error.
  Class& load(std::string_view name);
  /// The same, but such a class gives null, as does an empty name.
  Class* tryLoad(std::string_view name);
  Class& arrayOf(Class& element);
  /// By its index in kPrimitives.
  Class& primitive(size_t index) { return classes_[index]; }
  Class& withTag(uint32_t tag) { return classes_[tag - preset::kFirstStructTag]; }

  /// By a name such as `java.util.HashMap.get`, with a descriptor after it if there are several.
  Method& findMethod(std::string_view name);

  /// Notes that there is code which makes objects of this class.
  void markInstantiated(Class& type);
  /// Those classes, in the order in which they were marked.
  const std::vector<Class*>& instantiated() { return load(kObject).instantiated; }

 private:
  std::unique_ptr<const ClassFile> read(std::string_view name) const;
  Class& define(std::unique_ptr<const ClassFile> file);
  Class& add(std::string_view name, uint16_t flags);

  ClassPath path_;
  std::deque<Class> classes_;
  std::map<std::string, Class*, std::less<>> byName_;
  std::vector<std::string_view> loading_;
};

}  // namespace weir::jvm
