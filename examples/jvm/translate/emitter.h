#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>
#include <weir/weir.h>

#include <absl/functional/function_ref.h>

#include "examples/jvm/translate/unit.h"

namespace weir::jvm {

using jit::Block;
using jit::BranchHints;
using jit::Destination;
using jit::Value;

inline constexpr BranchHints kRarely = {1, 1e6};
inline constexpr BranchHints kUsually = {1e6, 1};
inline constexpr BranchHints kSeldomNull = {1, 15};

inline constexpr std::string_view kThrowable = "java/lang/Throwable";
inline constexpr std::string_view kNullPointer = "java/lang/NullPointerException";
inline constexpr std::string_view kBadIndex = "java/lang/ArrayIndexOutOfBoundsException";
inline constexpr std::string_view kBadStore = "java/lang/ArrayStoreException";
inline constexpr std::string_view kNegativeSize = "java/lang/NegativeArraySizeException";
inline constexpr std::string_view kArithmetic = "java/lang/ArithmeticException";
inline constexpr std::string_view kOutOfMemory = "java/lang/OutOfMemoryError";

/// A value, with what is known about it if it is a reference.
struct Operand {
  Value value;
  std::string_view className{};  // It is null or an instance of this class.
  bool isNonNull = false;
};
using Operands = jit::List<Operand>;

/// The handlers around an instruction.
struct TryRange {
  Block dispatch;  // Takes the exception.
  std::vector<Class*> caught;
};

/// Weir's builder, with Java's operations added.
///
/// An access to null, a bad index or a zero divisor is left to Weir's own checks, which cost next
/// to nothing: the trap unwinds to a caller's handler, and only then becomes an exception. A
/// handler in the same method is out of a trap's reach, so there a guard tests first.
class Emitter : public jit::Builder {
 public:
  Emitter(Unit& owner, Body& emitted)
      : Builder(owner.module, emitted.function), unit(owner), body(emitted) {}

  Unit& unit;
  Body& body;
  // These describe the instruction that is being translated.
  const TryRange* tryRange = nullptr;
  Site* site = nullptr;
  /// The frame before it or, less the result, after its call. None if it cannot be handed over.
  enum class Moment : uint8_t { Before, AfterCall };
  std::function<std::optional<jit::FrameState>(Moment)> frameAt;

  bool isProfiling() const { return body.entry.tier == Tier::Profiling; }
  Class& classNamed(std::string_view name) { return unit.classes.load(name); }
  Value equal(Value left, Value right) { return compare(Condition::Eq, left, right); }
  Value isNull(Value object) { return equal(object, null()); }
  Value tagOf(Value object) { return emit(Op::TagOf, {object}); }
  Value hasTag(Value tag, const Class& type) { return equal(tag, i64(type.tag)); }

  // Structured control flow. A part may end its block itself.

  void when(Value condition, const BranchHints& hints, absl::FunctionRef<void()> then);
  Value choose(Type type, Value condition, const BranchHints& hints,
               absl::FunctionRef<Value()> then, absl::FunctionRef<Value()> otherwise);
  void repeat(Value count, absl::FunctionRef<void(Value index)> step);

  /// Ends the block with a side exit, if it may, after which profiling code runs this instruction.
  /// Such code does not come back to a merge, so it costs the code around it nothing.
  bool tryToExit(const Site* evidence);

  // Exceptions.

  /// These two end the block.
  void raise(Value exception);
  void raiseNew(std::string_view className);
  void require(Value condition, std::string_view className);
  bool catches(std::string_view className);
  void guardNull(const Operand& object);
  void guardElement(const Operand& array, Value index);
  /// Ends the run with this error.
  void fail(std::string_view message);

  // Globals and objects.

  Value constantGlobal(std::string_view name, Type type);
  jit::Global staticFor(const Field& field);
  Operand literal(const Constant& pooled);
  Value string(std::string_view text);
  Value mirror(Class& type);
  /// The entry for a tag in one of the tables of symbols.h.
  Value lookUp(std::string_view table, Type type, Value tag);
  void initialise(Class& type);
  Value allocate(Class& type);
  Value allocateArray(Class& type, jit::List<Value> lengths);
  /// A new object, after its constructor without parameters.
  Value construct(std::string_view className);

  // Calls, in calls.cpp.

  /// Runs exactly this method.
  Value invoke(Method& method, Operands arguments);
  Value invokeOutOfLine(Method& method, Operands arguments);
  Value invokeDirect(Method& method, Operands arguments);
  Value invokeVirtual(Method& resolved, Class& named, Operands arguments);

  // Types, in type_tests.cpp.

  Class* knownClass(const Operand& operand) { return unit.classes.tryLoad(operand.className); }
  bool isKnownInstance(const Operand& operand, const Class& type);
  Value isSubtype(Value tag, Class& type);
  /// For an object that is not null.
  void branchIfInstance(Value object, Class& type, const Destination& yes, const Destination& no,
                        const BranchHints& hints);
  void checkInstance(const Operand& object, Class& type, std::string_view exception);
  void checkStore(const Operand& array, const Operand& element);

 private:
  struct Guess {
    Class* type;
    BranchHints hints;
  };

  /// Loads an object's tag, and profiles it.
  Value observeTag(Value object);
  /// The few classes that the tag just observed is likely to be of, given a bound on them.
  std::vector<Guess> guessClasses(const Class& bound);
  Value dispatch(Method& resolved, Value tag, std::span<const Guess> guesses, Method* onlyTarget,
                 Operands arguments);
  bool hasSeenOnly(std::span<const Guess> guesses) const;
  jit::Extern externOf(Method& method) {
    return unit.externFor(Entry::atStart(method, Tier::Profiling));
  }
  Value callCopy(Body& copy, Operands arguments);
  Entry entryFor(Method& method, Operands arguments);
  jit::CallOptions callOptions() const;
};

}  // namespace weir::jvm
