// The machine IR that all targets share: SSA values, and instructions that the allocator sees only
// through their operands. Blocks are in their final order, the hot ones first.
#pragma once

#include <cstdint>
#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "backend/linkage.h"
#include "backend/registers.h"
#include "ir/graph/ids.h"
#include "weir/types.h"

namespace weir::backend {

using weir::indexOf;

enum class ValueId : uint32_t { None };

/// In a register or a slot, anything narrower than 64 bits is zero-extended.
enum class ValueKind : uint8_t { Integer, Float, Reference, NarrowReference };

struct Value {
  /// A constant has no definition: the allocator makes it wherever a register needs it.
  enum class Source : uint8_t { Defined, Constant, ThreadRegister };

  ValueKind kind = ValueKind::Integer;
  Source source = Source::Defined;
  uint64_t bits = 0;

  bool isConstant() const { return source != Source::Defined; }
  bool isReference() const { return kind >= ValueKind::Reference; }
  RegisterClass registerClass() const {
    return kind == ValueKind::Float ? RegisterClass::Float : RegisterClass::General;
  }
};

enum class Role : uint8_t {
  Use,      // Read before any result is written. A result prefers the first one's register.
  LateUse,  // Never shares a register with a result.
  Def,
  Temporary,  // A general register, or the fixed one, that the instruction destroys.
  Reserved,   // A register that is never allocated.
  Argument,   // Passed to a phi along an edge; it may be anywhere.
};

struct Operand {
  ValueId value = ValueId::None;
  Role role = Role::Use;
  /// Given if fixed, and otherwise filled in by the allocator. None afterwards means its slot.
  Register reg = Register::None;
  bool isFixed = false;
  bool mayBeInSlot = false;

  bool isUse() const { return role == Role::Use || role == Role::LateUse; }
  bool readsValue() const { return isUse() || role == Role::Argument; }
};

/// Opcodes that every target emits. A target numbers its own from kFirstTargetOpcode.
enum class CommonOpcode : uint8_t {
  Entry,          // Defines the parameters that arrive in registers.
  LoadArgument,   // def; `immediate` counts the stack arguments.
  StoreArgument,  // use; `immediate` likewise.
  Call,           // `immediate` indexes `callees`; `type` is that of a result to zero-extend.
  CallRuntime,    // uses, then a def; `immediate` is the model's entry. Keeps all registers.
  CallFill,       // Fixed uses and temporaries; `immediate` is log2 of the element's size.
  CallCopy,
  Address,       // def; `immediate` indexes `callees`, for the symbol.
  LoadConstant,  // def, memory; `type` is that of the memory.
  Exit,          // A use of each value that is no constant; `immediate` indexes `exits`.
  Trap,          // `immediate` is a TrapKind.
  Copy,          // def, use; of `type`'s width.
  TrapIf,        // `condition` is the target's; `immediate` is a TrapKind.
  Jump,
  Branch,     // To the first successor if the target's `condition` holds.
  JumpTable,  // An index into its block's `table`, and the target's temporaries.
  Return,
};
inline constexpr uint8_t kFirstTargetOpcode = 32;

struct Instruction {
  uint8_t opcode = 0;
  Type type = Type::Void;
  uint8_t condition = 0;
  /// A memory operand is base + (index << indexShift) + displacement. Its registers are the last
  /// operands.
  uint8_t indexShift = 0;
  bool hasBase : 1 = false;
  bool hasIndex : 1 = false;
  bool hasImmediate : 1 = false;
  bool isCall : 1 = false;  // Destroys the caller-saved registers.
  bool isSafepoint : 1 = false;
  bool readsFlags : 1 = false;      // The moves before it must leave the flags alone.
  bool hasEffect : 1 = false;       // It may write, trap or jump.
  bool accessesMemory : 1 = false;  // Through its memory operand, before it has any other effect.
  bool checksNull : 1 = false;      // Its fault is the null trap of `line`.
  uint16_t byteCount = 0;           // Of a short fill.
  uint32_t firstOperand = 0;
  uint32_t operandCount = 0;
  int32_t displacement = 0;
  uint32_t line = 0;
  int64_t immediate = 0;

  template <typename Opcode>
  bool is(Opcode other) const {
    return opcode == static_cast<uint8_t>(other);
  }
  bool hasAddress() const { return hasBase || hasIndex; }
};

/// A run of entries in one of the function's arrays.
struct Span {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - first; }
  IdRange<uint32_t> indices() const { return {first, end}; }
  template <typename Items>
  auto of(const Items& items) const {
    return llvm::ArrayRef(items.data() + first, size());
  }
};

/// An edge. It is known by its position in MachineFunction::successors.
struct Successor {
  uint32_t block = 0;
  uint32_t firstArgument = 0;  // In `operands`, among those of the terminator; one for each phi.
  float frequency = 0;
};

struct Predecessor {
  uint32_t block;
  uint32_t edge;
};

struct Block {
  Span instructions;
  Span phis;
  Span predecessors;
  Span successors;
  /// Of a JumpTable, in `tableEdges`. Entries that do the same share one edge.
  Span table;
  /// For a loop header, one past the last block that loops back to it; otherwise 0.
  uint32_t loopEnd = 0;
  uint32_t rank = 0;  // In reverse postorder, from 0.
  float frequency = 0;
  bool isCold = false;
  RegionId region = RegionId::None;
};

struct MachineFunction {
  IdVector<ValueId, Value, 0> values{1};
  PlainVector<Block, 0> blocks;  // Each has a predecessor that comes earlier.
  PlainVector<Instruction, 0> instructions;
  PlainVector<Operand, 0> operands;
  PlainVector<ValueId, 256> phis;
  PlainVector<Predecessor, 256> predecessors;
  PlainVector<Successor, 256> successors;
  std::vector<uint32_t> tableEdges;
  std::vector<Callee> callees;
  std::vector<ExitDescription> exits;
  uint32_t outgoingStackArguments = 0;
  bool makesCalls = false;  // Other than cold ones that have no stack arguments.
  bool recordsLines = false;
  uint32_t line = 0;

  llvm::MutableArrayRef<Operand> operandsOf(const Instruction& instruction) {
    return {operands.data() + instruction.firstOperand, instruction.operandCount};
  }
  llvm::ArrayRef<Operand> operandsOf(const Instruction& instruction) const {
    return {operands.data() + instruction.firstOperand, instruction.operandCount};
  }
  llvm::ArrayRef<Successor> successorsOf(const Block& block) const {
    return block.successors.of(successors);
  }
  const Successor& edgeFrom(Predecessor predecessor) const { return successors[predecessor.edge]; }
};

}  // namespace weir::backend
