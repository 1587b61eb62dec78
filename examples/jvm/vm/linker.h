#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>
#include <weir/weir.h>

#include <absl/functional/function_ref.h>

#include "examples/jvm/translate/unit.h"
#include "runtime/host_access.h"

namespace weir::jvm {

using runtime::Address;

/// Provides what translated code names in symbols.h, and tells the runtime of each class that may
/// have objects. Whatever allocates here is a safepoint.
class Linker {
 public:
  Linker(ClassLoader& classes, runtime::Mutator& mutator, const jit::Engine& engine);
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;

  /// Must come before the unit's code runs.
  void link(const Unit& unit);
  /// What an extern stands for, or null if it is no method's.
  const Entry* findEntry(std::string_view name) const;

  /// An object on which no constructor has run, or 0 if the heap is full.
  Address newObject(Class& type);
  std::u16string readString(Address string);

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  static void* newArray(Linker* linker, int64_t elementTag, int32_t length) noexcept;
  static void* clone(Linker* linker, void* object) noexcept;

  Address allocateConstant(absl::FunctionRef<Address()> allocate);
  void refillReserve();
  void linkNewClasses();
  void describe(Class& type);
  uint32_t offsetOf(const Class& type, std::string_view field);
  uint64_t* intern(std::string_view text);
  uint64_t* mirrorOf(Class& type);

  template <typename T>
  T* newTable(std::string_view name);
  bool* subtypeTable(Class& type);
  void addDispatchTable(Method& resolved);
  void fillDispatch(Method& resolved, Class& receiver);

  ClassLoader& classes_;
  runtime::Runtime& runtime_;
  runtime::HostAccess heap_;
  jit::Engine engine_;
  jit::Module layouts_;
  /// Given up for constants, so that the handler of a full heap can still be linked.
  std::vector<runtime::Handle> reserve_;
  std::map<std::string, Entry, std::less<>> entries_;
  size_t linkedClasses_ = 0;  // A prefix of the instantiated ones.
  std::vector<std::unique_ptr<void, Free>> tableMemory_;
  std::map<const Class*, bool*> subtypeTables_;
  std::map<Method*, const void**> dispatchTables_;
  bool** elementTables_;
  uint64_t** mirrorTable_;
};

}  // namespace weir::jvm
