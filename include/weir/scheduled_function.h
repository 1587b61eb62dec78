// A function as plain data, in blocks and in order, for a back end other than Weir's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weir/module.h"

namespace weir::jit {

/// opcodes.def says which members an opcode uses, and docs/ir.md what it does.
struct ScheduledNode {
  Op op = Op::Dead;
  Type type = Type::Void;     // Of its value.
  Type storage = Type::Void;  // What an access, a fill or an array holds.
  Condition condition = Condition::Eq;
  uint8_t indexShift = 0;  // A raw address is base + (index << indexShift) + immediate.
  bool isChecked = false;  // It traps on a bad operand, with no separate check.
  bool isUnzeroed = false;
  bool maySafepoint = false;  // Objects may move while it runs.
  bool catches = false;       // A call that a `caught` follows.
  bool callsHost = false;     // An indirect call of a C function that may reach a safepoint.
  uint32_t line = 0;
  /// A constant (an i32 sign-extended, a float as its bits), a field's offset, a struct's tag, a
  /// displacement, or the GC flags that a test reads or that guard a barrier.
  int64_t immediate = 0;
  /// The struct, field, function, symbol, barrier or runtime entry that it names.
  std::string name;
  /// Indexes of nodes. A switch has its value and a constant for each case. An exit has, for each
  /// frame, constants for its id and its number of values, and then the values.
  std::vector<uint32_t> inputs;
};

struct ScheduledEdge {
  uint32_t block = 0;
  double probability = 1;
  std::vector<uint32_t> arguments;  // A node for each parameter of that block.
};

struct ScheduledBlock {
  double frequency = 1;  // Estimated runs for each call of the function.
  std::vector<uint32_t> parameters;
  std::vector<uint32_t> nodes;  // In order of execution, the terminator last.
  /// A branch has its edge for true first, and a switch its default edge last.
  std::vector<ScheduledEdge> edges;
};

struct ScheduledFunction {
  std::string name;
  Stage stage = Stage::Source;
  Type resultType = Type::Void;
  std::vector<ScheduledNode> nodes;
  /// In reverse postorder. The first has the function's parameters, and starts with its constants.
  std::vector<ScheduledBlock> blocks;
};

}  // namespace weir::jit
