// A Java virtual machine for one thread, on Weir and its reference runtime: see docs/jvm.md.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include <weir/weir.h>

#include "examples/jvm/classfile/error.h"
#include "examples/jvm/vm/linker.h"
#include "runtime/mutator.h"
#include "runtime/runtime.h"

namespace weir::jvm {

struct VmOptions {
  /// Searched in order. It must lead to the classes of java.base too.
  ClassPath classPath;
  runtime::Options runtime{};
  jit::Target target{};
  jit::CompileOptions compile{};
  uint32_t hotAfter = UnitOptions().hotAfter;
};

/// The folder into which the build extracted java.base.
std::filesystem::path builtJavaBase();

/// A Java exception that ended a call from the host.
class UncaughtException : public Error {
 public:
  explicit UncaughtException(const Class& type) : Error("{}", dotted(type.name)) {}
};

/// Code that is ready to run on Vm::mutator().
struct Compiled {
  jit::Code code;
  jit::Function function;
};

/// It belongs to the thread that makes it. Any of its methods may throw an Error, and may collect.
class Vm {
 public:
  explicit Vm(VmOptions options);
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;

  ClassLoader& classes() { return classes_; }
  runtime::Mutator& mutator() { return mutator_; }
  jit::Engine& engine() { return engine_; }

  /// Runs a method, after initialising its class. Values are as for jit::Code::invoke.
  uint64_t call(Method& method, jit::List<uint64_t> arguments = {});
  /// What `String.valueOf` gives for a value with this descriptor.
  std::u16string stringOf(std::string_view descriptor, uint64_t value);

  /// A method as an optimised module, given what has run so far.
  Unit translate(Method& method, const UnitOptions& options = {});
  /// Compiles and links a unit. The caller sees to it that the root's class is initialised.
  Compiled load(const Unit& unit, const jit::CompileOptions& options);

 private:
  struct Exit {
    Entry entry;
    Method* root;  // Whose code it is in.
    bool wasTaken = false;
  };

  jit::Engine createEngine();
  Unit translate(const Entry& entry, UnitOptions options);
  Compiled compile(const Entry& entry);
  Compiled codeOf(const Entry& entry);
  Outcome run(const Compiled& compiled, jit::List<uint64_t> arguments);
  Outcome invoke(Method& method, jit::List<uint64_t> arguments);
  void profileAgain(Method& method);

  void onUnbound(std::string_view name);
  Address onTrap(TrapKind kind);
  uint64_t onSideExit(const SideExit& exit);
  Address exceptionOf(const Outcome& outcome);
  void recordFailure(const Error& error);

  VmOptions options_;
  ClassLoader classes_;
  std::unique_ptr<runtime::Runtime> runtime_;
  jit::Engine engine_;
  runtime::SharedRoots globalRoots_;
  runtime::Mutator mutator_;
  runtime::RootScope frameRoots_;
  Linker linker_;
  /// Made beforehand, as they are needed when there is no room to make them.
  runtime::Handle stackOverflow_;
  runtime::Handle outOfMemory_;
  runtime::Handle uncatchable_;  // It is no Throwable.
  std::vector<Compiled> code_;   // All of it, since frames may still be running what was replaced.
  std::map<std::string, size_t> bound_;  // The code of each extern.
  std::deque<Exit> exits_;               // By id.
  std::map<const Method*, std::vector<std::string>> optimisedNames_;
  bool hasStarted_ = false;
  std::optional<std::string> failure_;  // What is ending the current call from the host.
};

}  // namespace weir::jvm
