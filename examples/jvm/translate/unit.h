#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>
#include <weir/weir.h>

#include "examples/jvm/classes/class_loader.h"
#include "examples/jvm/translate/symbols.h"

namespace weir::jvm {

/// A method first runs as code that counts what it does, and once it is hot as code that is
/// inlined, devirtualised and laid out by those counts.
enum class Tier : uint8_t { Profiling, Optimised };

/// A local, with the class that its value is known to be of, if any.
struct Slot {
  uint16_t index;
  Type type;
  std::string_view className;
};

/// A way into a method: its start, or a loop at which the other tier takes over a running frame.
struct Entry {
  static Entry atStart(Method& method, Tier tier);
  std::vector<Type> parameterTypes() const;

  Method* method;
  Tier tier;
  uint32_t start;           // An index of an instruction.
  std::vector<Slot> frame;  // The locals that it takes as parameters.
};

/// One function of a unit.
struct Body {
  Entry entry;
  jit::Function function;
  const Body* caller = nullptr;     // If it is there to be inlined, at one call.
  size_t largestCallee = SIZE_MAX;  // No callee is hotter than the call of its caller.
  unsigned deferredErrors = 0;      // Its instructions that are an error if they are reached.
};

struct UnitOptions {
  /// The calls and trips of loops after which a method is optimised.
  uint32_t hotAfter = 5000;
  /// Leaves out the loops that have never run, and goes back to profiling code if one is reached.
  bool mayProfileAgain = false;
  /// Gives code to the callees in the root's package too, so that calls of them need no extern.
  bool isSelfContained = false;
  /// Translates the root's bytecode even if the method has a substitute.
  bool ignoresSubstitute = false;
};

/// A Weir module that is being made for one entry, the root, with copies of callees to inline.
class Unit {
 public:
  Unit(ClassLoader& loader, const jit::Engine& engine, const Entry& root, const UnitOptions& given);

  /// A private copy of the callee for this one call, if that is worth inlining.
  jit::Function copyToInline(const Entry& callee, const Body& caller, const Site* site);
  /// The function that holds a method's code, if this module is to have one.
  jit::Function functionFor(Method& callee);
  /// The extern that leads to a method's best code so far.
  jit::Extern externFor(Method& method);
  /// The extern that leads to exactly this entry.
  jit::Extern externFor(const Entry& entry);
  jit::Field fieldFor(const Class& owner, std::string_view uniqueName);

  /// What a global holds now.
  uint64_t valueOf(std::string_view global, Type type);
  bool isInitialised(const Class& type);

  ClassLoader& classes;
  const UnitOptions options;
  jit::Module module;
  std::deque<Body> bodies;               // The root's first. It grows as they are translated.
  std::map<std::string, Entry> entries;  // By the name of their extern.
  Imports imports;
  size_t inlinedBytes = 0;

 private:
  jit::Function addBody(const Entry& entry, const Body* caller, size_t largestCallee = SIZE_MAX);

  jit::Engine engine_;
  std::map<const Method*, jit::Function> functions_;
  std::map<std::string, unsigned> namesakes_;
};

}  // namespace weir::jvm
