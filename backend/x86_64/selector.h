#pragma once

#include <optional>

#include "backend/selector.h"
#include "backend/x86_64/opcodes.h"

namespace weir::backend::x86_64 {

/// Arithmetic is in select.cpp, accesses are in select_memory.cpp, and comparisons and jumps in
/// select_conditions.cpp.
class X86Selector final : public Selector {
 public:
  X86Selector(const Module& module, const Function& function, const Cfg& cfg,
              const Schedule& schedule, Cpu cpu);

 private:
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
  bool shouldFoldDecode(NodeId /*decode*/) override { return true; }

  std::optional<int64_t> immediateOf(NodeId id) const;
  bool isFoldableRead(NodeId id, Type type) const;
  void addSource(Emitted emitted, NodeId id, Role role, bool mayFold = true);

  void selectBinary(NodeId id, Opcode opcode) { emitBinary(id, opcode, valueOf(id), true); }
  void emitBinary(NodeId id, Opcode opcode, ValueId result, bool mayFold);
  Emitted selectUnary(NodeId id, Opcode opcode, Role role = Role::Use);
  void selectAdd(NodeId id);
  bool selectSmallMultiple(NodeId result, NodeId product, int32_t offset);
  void selectShift(NodeId id, Opcode opcode);
  void selectDivision(NodeId id, Opcode opcode);
  void selectBitCount(NodeId id, Opcode opcode, CpuFeature feature);
  void selectRounding(NodeId id, Rounding rounding);

  // Each of these emits what sets the flags, and returns the code that means true.
  uint8_t setFlags(NodeId condition);
  uint8_t setFlagsFrom(NodeId id);
  uint8_t test(Condition condition, NodeId value, int64_t mask, bool mayFold);
  uint8_t compareWithZero(Condition condition, NodeId value, bool mayFold);
  uint8_t compare(Condition condition, NodeId left, NodeId right, bool mayFold);
  uint8_t compareFloats(Condition condition, NodeId left, NodeId right, bool mayFold);
};

}  // namespace weir::backend::x86_64
