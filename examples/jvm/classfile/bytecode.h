// A method's code, with the 200 opcodes folded into a few actions on Weir's types.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include <weir/condition.h>

#include "examples/jvm/classfile/class_file.h"

namespace weir::jvm {

/// Each comment names the members of Instruction that the action uses.
enum class Action : uint8_t {
  Nop,
  Push,          // type, value
  PushConstant,  // constant
  Load,          // type, local
  Store,         // type, local
  Increment,     // type, local, value
  LoadElement,   // type
  StoreElement,  // type
  Length,
  Pop,        // count of slots
  Duplicate,  // count of slots, value: how many more slots the copy goes under
  Swap,
  Negate,   // type
  Binary,   // type, op
  Convert,  // type, to
  Compare,  // type, value: the result for a NaN
  If,       // type, condition, targets: if it holds, and if not
  IfZero,   // the same, on one operand
  Goto,     // targets
  Switch,   // keys, targets: one for each key, then the default
  Return,   // type
  Throw,
  GetStatic,  // constant, as do the rest
  PutStatic,
  GetField,
  PutField,
  InvokeVirtual,  // On a class or an interface.
  InvokeSpecial,
  InvokeStatic,
  New,
  NewPrimitiveArray,  // value: an index of kPrimitives
  NewReferenceArray,  // constant: the element's class
  NewMultiArray,      // constant: the array's class, count of lengths
  CheckCast,
  InstanceOf,
  InvokeDynamic,  // These three are out of scope.
  Monitor,
  Subroutine,
};

struct Instruction {
  Action action = Action::Nop;
  Type type = Type::Void;
  Type to = Type::Void;
  Op op{};
  Condition condition{};
  uint8_t count = 0;
  uint16_t local = 0;
  uint32_t offset = 0;
  int64_t value = 0;
  const Constant* constant = nullptr;
  std::vector<uint32_t> targets;
  std::vector<int32_t> keys;

  bool fallsThrough() const {
    return targets.empty() && action != Action::Return && action != Action::Throw &&
           action != Action::Subroutine;
  }
};

struct Handler {
  uint32_t start;
  uint32_t end;
  uint32_t target;
  std::string_view className;  // Empty for any.

  bool covers(uint32_t index) const { return start <= index && index < end; }
};

/// Targets and handlers give indices of instructions. No path runs off the end.
struct Bytecode {
  std::vector<Instruction> instructions;
  std::vector<Handler> handlers;
};

Bytecode decode(const ClassFile& file, const Member& method);

/// For each instruction, the type of each local that may be read from there on before it is
/// written. The others are Void.
std::vector<std::vector<Type>> liveLocals(const Bytecode& code, size_t localCount);

}  // namespace weir::jvm
