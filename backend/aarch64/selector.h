#pragma once

#include <optional>

#include "backend/aarch64/opcodes.h"
#include "backend/selector.h"

namespace weir::backend::aarch64 {

/// Arithmetic is in select.cpp, accesses are in select_memory.cpp, and comparisons and jumps in
/// select_conditions.cpp.
class ArmSelector final : public Selector {
 public:
  ArmSelector(const Module& module, const Function& function, const Cfg& cfg,
              const Schedule& schedule, Cpu cpu);

 private:
  /// A register as the flexible operand reads it.
  struct Modified {
    NodeId value;
    Modifier modifier = Modifier::Shl;
    uint8_t amount = 0;
  };

  /// Compares `left` with `right`, or with zero if that is None; with a mask, only those bits.
  struct Comparison {
    Condition condition;
    NodeId left;
    NodeId right = NodeId::None;
    uint64_t mask = 0;
    bool isOverflow = false;  // Instead of all that, `left` is an overflow test to make.
  };

  void selectArithmetic(NodeId id) override;
  void selectExtension(NodeId id, Extension extension) override;
  void selectRecoding(NodeId id) override;
  void selectLoad(NodeId id) override;
  void selectStore(NodeId id) override;
  void selectFill(NodeId id) override;
  void selectCopy(NodeId id) override;
  void selectCompareExchange(NodeId id) override;
  void selectUpdate(NodeId id) override;
  void selectFence(Op op) override;
  void selectSet(NodeId id) override;
  void selectSelect(NodeId id) override;
  void selectCheck(NodeId id) override;
  void selectBranch(NodeId condition) override;
  void selectTableJump(NodeId index) override;
  bool shouldFoldDecode(NodeId decode) override;

  /// Whether the node is an `op` that its only user can compute at no cost to a hotter block.
  bool isFoldable(NodeId id, Op op) const { return node(id).op == op && isLocal(id); }
  Modified modified(NodeId id, bool mayExtend) const;
  static Emitted addModified(Emitted emitted, Modified operand);
  Emitted useOrZero(Emitted emitted, NodeId id, Role role = Role::Use) const;

  void selectPlain(NodeId id, Opcode opcode);
  void selectFlexible(NodeId id, Opcode opcode, ValueId result);
  /// Emits an addition or a subtraction of a constant that fits the instruction, if this is one.
  bool addsImmediate(NodeId id, Opcode opcode, Opcode opposite, ValueId result);
  void selectAddOrSub(NodeId id);
  void selectMultiply(NodeId id);
  void selectLogical(NodeId id, Opcode opcode);
  bool selectBitField(NodeId id, uint64_t mask);
  void selectShift(NodeId id, Opcode opcode);

  Type transferredType(NodeId access) const;
  /// The access just before this one, if one instruction can do both.
  NodeId partnerOf(NodeId access) const;

  Comparison comparisonOf(NodeId condition) const;
  Comparison comparisonMadeBy(NodeId id) const;
  Comparison simplified(Comparison comparison) const;
  /// Emits what sets the flags, and returns the code that means true.
  uint8_t setFlags(Comparison comparison);
  uint8_t testOverflow(NodeId id);
  uint8_t compareFloats(Comparison comparison);
  Emitted jumpIf(CommonOpcode opcode, Comparison comparison);

  /// The later access of the pair whose earlier access is selected next.
  NodeId paired_ = NodeId::None;
};

}  // namespace weir::backend::aarch64
