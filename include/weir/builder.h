#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>

#include "weir/module.h"

namespace weir::jit {

using Value = Handle<struct ValueKind>;
using Block = Handle<struct BlockKind>;
using Variable = Handle<struct VariableKind>;

/// A block, with a value for each of its parameters: `done` or `{loop, {i, sum}}`.
struct Destination {
  Destination(Block to, List<Value> values = {})  // NOLINT(google-explicit-constructor)
      : block(to), arguments(values.begin(), values.end()) {}

  Block block;
  absl::InlinedVector<Value, 4> arguments;
};

/// base + index * scale + offset. The base is a ref or a ptr, and the index an optional i64.
struct Address {
  Value base;
  int32_t offset = 0;
  Value index{};
  uint8_t scale = 1;  // 1, 2, 4 or 8.
};

/// Off promises that an instruction's null, bounds and divisor checks would pass.
enum class Checks : bool { On, Off };

struct BranchHints {
  /// How often each edge is taken, such as counts from a profile. If both are 0, Weir estimates.
  double trueWeight = 0;
  double falseWeight = 0;
  /// Promises that the loop which this branch repeats is too short to need a poll.
  bool isBounded = false;
};

struct Case {
  int64_t value;
  Destination destination;
  double weight = 0;  // If all the weights of a switch are 0, Weir estimates.
};

/// What a side exit hands to Hooks::onSideExit for one frame.
struct FrameState {
  uint64_t id = 0;
  std::vector<Value> values{};
};

struct CallOptions {
  /// Where an exception from the callee goes. The block's first parameter is the exception, and the
  /// arguments are for the rest. Such a call is never inlined.
  std::optional<Destination> handler{};
  /// The caller's frames, the innermost first. A callee with side exits is inlined only if these
  /// are given, and its exits then hand them over too.
  std::vector<FrameState> state{};
};

/// What the target of an indirect call is.
enum class Callee : uint8_t {
  Compiled,  // Compiled code, or the address of an extern.
  Leaf,      // Any function that never reaches a safepoint, calls compiled code or throws.
  Host,      // A C function that may do those things.
};

class Recorder;

/// Gives a function its body. Instructions go to the end of the current block, at first the entry.
/// Blocks may be filled in any order, and those that nothing reaches are dropped. A value may be
/// used wherever its instruction dominates; constants and addresses anywhere.
///
/// The builder keeps its first error, ignores what follows, and reports it from finish().
class WEIR_API Builder {
 public:
  Builder(Module& module, Function function);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  /// Checks the body and puts it in the module. If it fails, the function stays without one.
  absl::Status finish();
  absl::Status status() const;

  // Blocks.

  Block newBlock(List<Type> parameters = {}, std::string_view name = {});
  /// A block may be left unfinished and taken up again.
  void switchTo(Block block);
  Block currentBlock() const;
  bool isTerminated() const;
  Value parameter(size_t index);
  Value parameter(Block block, size_t index);
  /// Later instructions report this number in traps, exits and frames. It can mean what you like.
  void setLine(uint32_t line);
  /// Void for the empty handle.
  Type typeOf(Value value) const;

  // Mutable variables, for which the builder places the phis. A variable is zero until it is set.

  Variable newVariable(Type type);
  Value get(Variable variable);
  void set(Variable variable, Value value);

  // Constants.

  /// From the low bits of `bits`. The only reference is null: others come from constant globals.
  Value constant(Type type, int64_t bits);
  Value boolean(bool value) { return constant(Type::Bool, value ? 1 : 0); }
  Value i32(int32_t value) { return constant(Type::I32, value); }
  Value i64(int64_t value) { return constant(Type::I64, value); }
  Value f32(float value) { return constant(Type::F32, std::bit_cast<int32_t>(value)); }
  Value f64(double value) { return constant(Type::F64, std::bit_cast<int64_t>(value)); }
  Value pointer(const void* value) { return constant(Type::Ptr, std::bit_cast<int64_t>(value)); }
  Value null() { return constant(Type::Ref, 0); }

  // Any instruction of docs/ir.md, with its operands in the order of the text. One without a result
  // gives the empty handle. Div and Rem also take floats.

  /// `emit(Op::Add, {a, b})`, `emit(Op::Length, {array})`, `emit(Op::Safepoint)`
  Value emit(Op op, List<Value> operands = {}, Checks checks = Checks::On);
  /// With a type after the dot: `emit(Op::Sext, Type::I64, {a})`.
  Value emit(Op op, Type type, List<Value> operands, Checks checks = Checks::On);
  /// On a field: `emit(Op::Cas, next, {object, expected, value})`.
  Value emit(Op op, Field field, List<Value> operands, Checks checks = Checks::On);
  /// On a struct: `emit(Op::Init, node, {memory})`.
  Value emit(Op op, Struct type, List<Value> operands);
  /// On raw memory: `emitRaw(Op::FetchAddRaw, Type::I32, {base, 8}, {value})`.
  Value emitRaw(Op op, Type type, const Address& address, List<Value> operands = {});

  Value compare(Condition condition, Value left, Value right);
  Value loadGlobal(Global global);
  void storeGlobal(Global global, Value value);
  Value address(Function function);
  Value address(Extern function);
  Value address(Global global);
  /// Whether one flag of the GC state is set.
  Value gcFlag(StateMask flag);
  /// Whether any of these flags is set in the result of an Op::GcState.
  Value gcTest(Value state, StateMask flags);
  /// Calls a runtime entry of the model.
  Value gcCall(std::string_view entry, List<Value> arguments = {});

  // Short forms.

  Value add(Value a, Value b) { return emit(Op::Add, {a, b}); }
  Value sub(Value a, Value b) { return emit(Op::Sub, {a, b}); }
  Value mul(Value a, Value b) { return emit(Op::Mul, {a, b}); }
  Value select(Value condition, Value a, Value b) { return emit(Op::Select, {condition, a, b}); }
  Value thread() { return emit(Op::Thread); }
  Value newObject(Struct type) { return emit(Op::New, type, {}); }
  Value newArray(Type element, Value length) { return emit(Op::NewArray, element, {length}); }
  Value length(Value array) { return emit(Op::Length, {array}); }
  Value load(Field field, Value object) { return emit(Op::Load, field, {object}); }
  void store(Field field, Value object, Value value) { emit(Op::Store, field, {object, value}); }
  Value loadElement(Type element, Value array, Value index) {
    return emit(Op::LoadElem, element, {array, index});
  }
  void storeElement(Type element, Value array, Value index, Value value) {
    emit(Op::StoreElem, element, {array, index, value});
  }
  Value loadRaw(Type type, const Address& at) { return emitRaw(Op::LoadRaw, type, at); }
  void storeRaw(Type type, const Address& at, Value value) {
    emitRaw(Op::StoreRaw, type, at, {value});
  }

  // Calls and guards. The current block goes on after them.

  Value call(Function callee, List<Value> arguments = {}, const CallOptions& options = {});
  Value call(Extern callee, List<Value> arguments = {}, const CallOptions& options = {});
  Value callIndirect(Callee kind, Type result, Value target, List<Value> arguments = {},
                     const CallOptions& options = {});
  /// Takes a side exit unless `condition` holds. The frames come innermost first.
  void guard(Value condition, List<FrameState> frames);

  // Terminators.

  void jump(const Destination& to);
  void branch(Value condition, const Destination& ifTrue, const Destination& ifFalse,
              const BranchHints& hints = {});
  void switchOn(Value value, List<Case> cases, const Destination& otherwise,
                double otherwiseWeight = 0);
  void ret(Value result = {});
  void exit(List<FrameState> frames);
  void throwException(Value exception, Checks checks = Checks::On);
  void unreachable();

 private:
  friend struct Internals;

  std::unique_ptr<Recorder> recorder_;
};

}  // namespace weir::jit
