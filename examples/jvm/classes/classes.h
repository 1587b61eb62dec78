// Loaded classes and their members, and the JVM's rules for finding a member.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "examples/jvm/classfile/class_file.h"
#include "examples/jvm/classfile/names.h"

namespace weir::jvm {

struct Class;

inline constexpr std::string_view kObject = "java/lang/Object";
inline constexpr std::string_view kObjectArray = "[Ljava/lang/Object;";
inline constexpr std::string_view kString = "java/lang/String";
inline constexpr std::string_view kMirror = "java/lang/Class";

struct Field {
  Class& owner;
  const Member& member;
  /// Its name, with a suffix if its class has or inherits another field of that name.
  std::string uniqueName;

  bool is(uint16_t flags) const { return (member.flags & flags) != 0; }
  Type storage() const { return storageOf(member.descriptor); }
};

/// What one instruction has done so far. A branch counts its two edges. An instruction that looks
/// at a class counts the first two tags that it met, and then all others.
struct Site {
  uint32_t visits = 0;  // Counted for calls and for the headers of loops.
  std::array<uint32_t, 3> counts{};
  std::array<uint32_t, 2> tags{};

  uint64_t total() const { return uint64_t{counts[0]} + counts[1] + counts[2]; }
};

struct Method {
  Method(Class& ownedBy, const Member& declared);

  bool is(uint16_t flags) const { return (member.flags & flags) != 0; }
  /// Such as `java.util.HashMap.get`.
  std::string javaName() const;
  /// The name and the descriptor.
  std::string_view key() const { return std::string_view(symbol).substr(symbol.find('.') + 1); }

  Class& owner;
  const Member& member;
  /// Such as `java/util/HashMap.size()I`.
  std::string symbol;
  MethodDescriptor descriptor;
  std::vector<Type> parameters;  // The receiver first.
  Type result;
  bool isNeverInlined = false;  // For the embedder to set, before its callers get hot.

  uint32_t heat = 0;          // Calls and trips of loops, while it is being profiled.
  uint32_t heatBefore = 0;    // Its heat when profiling last began.
  uint32_t exitCount = 0;     // How often a side exit has ended its optimised code.
  std::vector<Site> profile;  // One for each instruction, or none if it has not been profiled.
};

/// A class, an interface, an array class or a primitive type.
struct Class {
  bool is(uint16_t wanted) const { return (flags & wanted) != 0; }
  bool isSubtypeOf(const Class& other) const;
  std::string_view package() const { return std::string_view(name).substr(0, name.rfind('/') + 1); }

  /// Declared by this class itself.
  Method* findMethod(std::string_view key);
  /// A method that no class file declares. It is added the first time.
  Method& syntheticMethod(std::string_view methodName, std::string_view descriptor,
                          uint16_t methodFlags);

  /// The member that a reference to this class means. It is an Error if there is none.
  Field& resolveField(std::string_view fieldName, std::string_view descriptor);
  Method& resolveMethod(std::string_view methodName, std::string_view descriptor);
  /// What a virtual call of `resolved` runs on an object of this class, or null if nothing fits.
  Method* select(Method& resolved);

  std::string name;
  uint16_t flags = 0;        // With kFinal only if it can have no subtype.
  uint32_t tag = 0;          // The header of its objects.
  Type storage = Type::Ref;  // Of a field or an element of this type.
  std::unique_ptr<const ClassFile> file;

  Class* superclass = nullptr;
  std::vector<Class*> interfaces;
  Class* element = nullptr;
  std::vector<Class*> supertypes;    // All, itself included.
  std::vector<Class*> instantiated;  // The subtypes that may have objects so far.
  /// What must be initialised before it, in order. Classes with nothing to do are left out.
  std::vector<Class*> initialisedFirst;
  bool hasInitialiser = false;  // Whether initialising it does anything.

  std::vector<Field> fields;
  std::map<std::string, Method, std::less<>> methods;

 private:
  struct Synthetic {
    std::string name;
    std::string descriptor;
    Member member;
  };
  std::deque<Synthetic> synthetics_;
};

}  // namespace weir::jvm
