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
  ValueSet liveIn = liveness.emptySet();
  for (uint32_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    if (block.phis.size() == 0) continue;
    liveIn.replace({}, liveness.liveInto(index));
    for (const backend::Predecessor edge : block.predecessors.of(function.predecessors)) {
      uint32_t argument = function.edgeFrom(edge).firstArgument;
      for (const ValueId phi : block.phis.of(function.phis)) {
        const ValueId value = function.operands[argument++].value;
        if (allOf(!liveIn.contains(liveness.values[value].bit), !liveness.values[value].staysAtHome,
                  !liveness.values[phi].staysAtHome))
          groups.join(indexOf(phi), indexOf(value));
      }
    }
    liveIn.replace(liveness.liveInto(index), {});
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
  PlainVector<uint32_t> sizes(groups.getNumClasses());
  for (uint32_t value = 0; value < function.values.size(); ++value) ++sizes[groups[value]];
  const auto isGrouped = [&](ValueId value) { return sizes[groups[indexOf(value)]] > 1; };
  const ValueSet grouped = liveness.crossingWhere(isGrouped);
  PlainVector<Tenant> tenants(groups.getNumClasses());
  // Two values are live together only if one is live where the other is defined.
  PlainVector<bool> definesMember(function.blocks.size());
  for (const ValueId value : IdRange<ValueId>(1, function.values.size()))
    definesMember[liveness.values[value].block] |= isGrouped(value);
  owners_.resize(function.values.size());  // Until the end, set only for those taken out.
  for (uint32_t index = 0; index < function.blocks.size(); ++index) {
    if (!definesMember[index]) continue;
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
    liveness.forEachLiveInto(index, grouped, arrive);
    llvm::for_each(block.phis.of(function.phis), arrive);
    for (const Instruction& instruction : block.instructions.of(function.instructions)) {
      const llvm::ArrayRef<Operand> operands = function.operandsOf(instruction);
      for (size_t i = 0; i < operands.size(); ++i) {
        Tenant& tenant = tenants[groups[indexOf(operands[i].value)]];
        const bool leaves =
            allOf(operands[i].isUse(), liveness.operands[instruction.firstOperand + i].dies,
                  tenant.value == operands[i].value);
        tenant.block = choose(leaves, kNever, tenant.block);
      }
      for (const Operand& operand : operands) {
        if (operand.role == Role::Def) arrive(operand.value);
      }
    }
  }

  PlainVector<ValueId> firstMembers(groups.getNumClasses());
  for (const ValueId value : IdRange<ValueId>(1, owners_.size())) {
    if (owners_[value] != ValueId::None) continue;
    ValueId& first = firstMembers[groups[indexOf(value)]];
    owners_[value] = first = choose(first == ValueId::None, value, first);
  }
}

}  // namespace weir::regalloc
