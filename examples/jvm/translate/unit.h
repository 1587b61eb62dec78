#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include <weir/weir.h>

#include "examples/jvm/classes/class_loader.h"
#include "examples/jvm/translate/symbols.h"

namespace weir::jvm {

/// A method first runs as code that counts what it does, and once it is hot as code that is
/// inlined, devirtualised and laid out by those counts.
enum class Tier : uint8_t { Profiling, Optimised };

/// A local or a place on the operand stack, with the class that its value is known to be of, if
/// any.
struct Slot {
  uint32_t index;  // The stack's places follow the locals.
  Type type;
  std::string_view className{};
};

/// A way into a method: its start, or an instruction at which one tier finishes the other's call.
struct Entry {
  static Entry atStart(Method& method, Tier tier);
  std::vector<Type> parameterTypes() const;
  /// Of its extern. That of the profiled start is the method's own, and leads to its best code.
  std::string name() const;

  Method* method;
  Tier tier;
  std::optional<uint32_t> resumesAt{};  // An index of an instruction.
  std::vector<Slot> frame{};            // What it takes as parameters.
};

/// One function of a unit.
struct Body {
  Entry entry;
  jit::Function function;
  const Body* caller = nullptr;     // If it is there to be inlined, at one call.
  size_t largestCallee = SIZE_MAX;  // No callee is hotter than the call of its caller.
  bool mayExit = false;
  unsigned deferredErrors = 0;  // Its instructions that are an error if they are reached.
};

struct UnitOptions {
  /// The calls and trips of loops after which a method is optimised.
  uint32_t hotAfter = 5000;
  /// Leaves out what the profile has never seen, with a side exit to profiling code in its place.
  bool mayProfileAgain = false;
  /// Gives code to the callees in the root's package too, so that calls of them need no extern.
  bool isSelfContained = false;
  /// Translates the root's bytecode even if the method has a substitute.
  bool ignoresSubstitute = false;
  /// The id of the first of Unit::exits.
  uint64_t firstExit = 0;
};

/// A Weir module that is being made for one entry, the root, with copies of callees to inline.
class Unit {
 public:
  Unit(ClassLoader& loader, const jit::Engine& engine, const Entry& root, const UnitOptions& given);

  /// A private copy of the callee for this one call, if that is worth inlining.
  Body* copyToInline(const Entry& callee, const Body& caller, const Site* site);
  /// The function that holds a method's code, if this module is to have one.
  jit::Function functionFor(Method& callee);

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
  std::vector<Entry> exits;              // What finishes each frame of a side exit.
  Imports imports;
  size_t inlinedBytes = 0;

 private:
  Body& addBody(const Entry& entry, const Body* caller, size_t largestCallee = SIZE_MAX);

  jit::Engine engine_;
  std::map<const Method*, jit::Function> functions_;
  std::map<std::string, unsigned> namesakes_;
};

}  // namespace weir::jvm
