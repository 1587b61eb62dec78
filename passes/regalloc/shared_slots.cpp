// Every phi first joins the group of each argument that dies into it. Then one walk over the blocks
// finds members of a group that are live together, and takes the later one out. Taking a value out
// never makes a new conflict, so one walk is enough.
#include "passes/regalloc/shared_slots.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::regalloc {
namespace {

// With fewer values live, too little is spilled to repay the analysis.
constexpr int kLeastPressure = 10;

llvm::IntEqClasses groupPhis(const MachineFunction& function, const Liveness& liveness) {
  llvm::IntEqClasses groups(function.values.size());
  IdVector<ValueId, uint32_t> liveInto(function.values.size(), kNever);
  for (uint32_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    if (block.phis.size() == 0) continue;
    for (const ValueId value : liveness.liveInto(index)) liveInto[value] = index;
    for (const backend::Predecessor edge : block.predecessors.of(function.predecessors)) {
      uint32_t argument = function.edgeFrom(edge).firstArgument;
      for (const ValueId phi : block.phis.of(function.phis)) {
        const ValueId value = function.operands[argument++].value;
        if (liveInto[value] != index && !liveness.values[value].staysAtHome &&
            !liveness.values[phi].staysAtHome)
          groups.join(indexOf(phi), indexOf(value));
      }
    }
  }
  groups.compress();
  return groups;
}

}  // namespace

SharedSlots::SharedSlots(const MachineFunction& function, const Liveness& liveness) {
  const auto isCrowded = [](const Liveness::BlockFacts& block) {
    return std::ranges::max(block.pressure.counts) >= kLeastPressure;
  };
  if (function.phis.empty() || llvm::none_of(liveness.blocks, isCrowded)) return;

  const llvm::IntEqClasses groups = groupPhis(function, liveness);
  struct Tenant {
    ValueId value = ValueId::None;
    uint32_t block = kNever;
  };
  std::vector<Tenant> tenants(groups.getNumClasses());
  owners_.resize(function.values.size());  // Until the end, set only for those taken out.
  for (uint32_t index = 0; index < function.blocks.size(); ++index) {
    const auto arrive = [&](ValueId value) {
      Tenant& tenant = tenants[groups[indexOf(value)]];
      if (owners_[value] != ValueId::None) return;
      if (tenant.block == index) {
        owners_[value] = value;
      } else {
        tenant = {value, index};
      }
    };
    const Block& block = function.blocks[index];
    llvm::for_each(liveness.liveInto(index), arrive);
    llvm::for_each(block.phis.of(function.phis), arrive);
    for (const Instruction& instruction : block.instructions.of(function.instructions)) {
      const llvm::ArrayRef<Operand> operands = function.operandsOf(instruction);
      for (size_t i = 0; i < operands.size(); ++i) {
        Tenant& tenant = tenants[groups[indexOf(operands[i].value)]];
        if (operands[i].isUse() && liveness.operands[instruction.firstOperand + i].dies &&
            tenant.value == operands[i].value) {
          tenant = {};
        }
      }
      for (const Operand& operand : operands) {
        if (operand.role == Role::Def) arrive(operand.value);
      }
    }
  }

  std::vector<ValueId> firstMembers(groups.getNumClasses());
  for (const ValueId value : IdRange<ValueId>(1, owners_.size())) {
    if (owners_[value] != ValueId::None) continue;
    ValueId& first = firstMembers[groups[indexOf(value)]];
    if (first == ValueId::None) first = value;
    owners_[value] = first;
  }
}

}  // namespace weir::regalloc
