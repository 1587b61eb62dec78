#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "ir/branchless.h"
#include "ir/graph/ids.h"
#include "weir/condition.h"
#include "weir/gc_state.h"
#include "weir/opcodes.h"

namespace weir {

/// What decides whether a barrier's body runs.
enum class Guard : uint8_t {
  Flag,   // The separate flags of its mask.
  State,  // A masked test of the state word.
  None,   // Nothing: an earlier test showed that it is needed.
};

/// One operation. A pure node has only data edges. A pinned node also has a control edge to its
/// region and an effect edge to the pinned node before it.
struct Node {
  static constexpr uint32_t kInlineInputs = 3;
  static constexpr uint8_t kUnchecked = 1;
  static constexpr uint8_t kStatedProbability = 1;
  static constexpr uint8_t kLeavesLoop = 2;
  static constexpr uint8_t kBounded = 4;
  static constexpr uint8_t kLeaf = 1;
  static constexpr uint8_t kCatches = 2;
  static constexpr uint8_t kHost = 4;
  static constexpr int64_t kUnzeroed = 1;

  Op op = Op::Dead;
  Type type = Type::Void;
  Type storage = Type::Void;  // What an access, a fill or an array holds.
  uint8_t variant = 0;        // Read through the accessors below.
  uint32_t inputCount = 0;
  int64_t immediate = 0;
  /// More inputs than fit here live in the function's pool: see Function::inputs.
  std::array<NodeId, kInlineInputs> in{};
  RegionId control = RegionId::None;
  NodeId effect = NodeId::None;  // None for the first, which follows the region's predecessors.
  NodeId next = NodeId::None;    // The reverse of the effect edge.
  uint32_t line = 0;
  NameId name = NameId::None;

  Condition condition() const { return static_cast<Condition>(variant); }
  Guard guard() const { return static_cast<Guard>(variant); }
  /// A raw address is base + (index << indexShift()) + immediate.
  unsigned indexShift() const { return variant; }
  bool isChecked() const { return allOf(hasEffect(op, OpInfo::kChecked), variant != kUnchecked); }

  bool makesArray() const { return op == Op::NewArray || op == Op::InitArray; }
  /// Whether a new array's elements hold anything at all until they are written.
  bool isUnzeroed() const { return makesArray() && immediate == kUnzeroed; }
  /// Whether a call is known never to reach a safepoint.
  bool isLeafCall() const { return isCall(op) && (variant & kLeaf) != 0; }
  /// Whether an exception from the callee resumes after this call, for a `caught` to take.
  bool catches() const { return isCall(op) && (variant & kCatches) != 0; }
  /// Whether an indirect call is to a C function that may reach a safepoint.
  bool callsHost() const { return op == Op::CallIndirect && (variant & kHost) != 0; }

  StateMask mask() const { return static_cast<StateMask>(immediate); }
  FieldId field() const { return static_cast<FieldId>(immediate); }
  StructId structId() const { return static_cast<StructId>(immediate); }
  SymbolId symbol() const { return static_cast<SymbolId>(immediate); }
  FunctionId callee() const { return static_cast<FunctionId>(immediate); }

  /// How often a branch takes its first edge: stated by the user or a pass, or else estimated.
  double probability() const { return std::bit_cast<double>(immediate); }
  bool hasStatedProbability() const { return (variant & kStatedProbability) != 0; }
  /// Whether one edge of a branch ends a loop. Such an edge is unlikely, yet not cold.
  bool leavesLoop() const { return (variant & kLeavesLoop) != 0; }
  /// Whether a branch repeats its loop so few times that the loop needs no poll.
  bool isBounded() const { return op == Op::Branch && (variant & kBounded) != 0; }
  void setProbability(double probability, bool stated) {
    immediate = std::bit_cast<int64_t>(probability);
    variant = (variant & (kLeavesLoop | kBounded)) | (stated ? kStatedProbability : 0);
  }

  bool isConstant(int64_t value) const { return allOf(op == Op::Const, immediate == value); }
  /// The number of inputs of a raw access before its optional index.
  uint32_t rawIndexPosition() const {
    return static_cast<uint32_t>(infoOf(op).operands.size() - 1);
  }
  bool hasRawIndex() const { return inputCount > rawIndexPosition(); }
};

using NodeArray = IdVector<NodeId, Node, 0>;

}  // namespace weir
