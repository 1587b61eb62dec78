// What translated code and the virtual machine share: the layout of objects, and the names of
// externs and globals. Code holds no address, so its text is the same in every run.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <weir/weir.h>

#include "examples/jvm/classes/classes.h"

namespace weir::jvm {

/// Declares a class and its superclasses in a module, unless it has them. Weir lays them out.
jit::Struct declareStruct(jit::Module& module, const Class& type);

// Fields that Java does not declare. No Java name has a dot.

/// Of every object, arrays too: its identity hash, or 0 until that is asked for.
inline constexpr std::string_view kHashField = ".hash";
inline constexpr uint32_t kHashOffset = preset::kArrayLengthOffset + 4;
/// Of a mirror: the tag of the class that it stands for.
inline constexpr std::string_view kTagField = ".tag";
/// Of a mirror: whether it stands for a class `C implements Comparable<C>`.
inline constexpr std::string_view kComparableField = ".comparable";

// Tables with an entry for each tag that an object may have. A constant global points to each.

/// Whether the tag's class is a subtype of this one.
std::string subtypeTableName(const Class& type);
/// The address of the method that a virtual call of this one runs.
std::string dispatchTableName(const Method& resolved);
/// For an array's tag, the subtype table of its elements' class.
inline constexpr std::string_view kElementTables = "element tables";
/// The address of the global that holds the tag's mirror.
inline constexpr std::string_view kMirrorTable = "mirror table";

// Globals.

std::string staticName(const Field& field);
std::string stringName(std::string_view text);
std::string mirrorName(const Class& type);
/// It holds a ClassState.
std::string stateName(const Class& type);
enum ClassState : int32_t { kFresh, kInitialising, kInitialised, kFailed };

// C functions.

/// Points to the Linker, which they take first.
inline constexpr std::string_view kLinker = "linker";
/// (linker, tag of an element, length) and (linker, object) give an object, or null for a full
/// heap.
inline constexpr std::string_view kNewArray = "new array";
inline constexpr std::string_view kClone = "clone";
/// (site, tag)
inline constexpr std::string_view kRecordTag = "record tag";

/// What the virtual machine must provide before a module runs.
struct Imports {
  std::set<std::string_view> strings;
  std::set<Class*> mirrors;
  std::set<Class*> subtypeTables;
  std::set<Method*> dispatchTables;
};

}  // namespace weir::jvm
