// Makes the registers at the end of each block what its successors expect.
#include "passes/regalloc/allocator.h"

namespace weir::regalloc {

void Allocator::resolveEdges() {
  result_.edgeMoves.resize(function_.successors.size());
  for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
    const Block& target = function_.blocks[index];
    if (!needsEdgeMoves(target)) continue;
    markLiveIns(index);
    for (const backend::Predecessor edge : target.predecessors.of(function_.predecessors)) {
      if (edge.block == states_[index].copiedFrom) continue;
      const auto first = static_cast<uint32_t>(result_.moves.size());
      resolveEdge(edge, index);
      result_.edgeMoves[edge.edge] = {first, static_cast<uint32_t>(result_.moves.size())};
    }
  }
}

void Allocator::resolveEdge(backend::Predecessor edge, uint32_t target) {
  const llvm::ArrayRef<ValueId> phis = function_.blocks[target].phis.of(function_.phis);
  file_.restore(states_[edge.block].exit.of(saved_));
  for (const ValueId phi : phis) values_[phi].chosen = Register::None;

  RegisterSet busy = file_.occupied();
  RegisterSet staysUnsaved;
  for (const RegisterFile::Held& held : states_[target].entry.of(saved_)) {
    busy.add(held.reg);
    if (values_[held.value].liveInto != target && !liveness_.values[held.value].staysAtHome) {
      values_[held.value].chosen = held.reg;
      values_[held.value].arrivesAtHome = held.isAtHome;
      continue;
    }
    const Location from = file_.locationOf(held.value);
    parallel_.add(from, Location::in(held.reg));
    if (from.isRegister() && !held.isAtHome) staysUnsaved.add(from.reg);
  }
  for (const Register reg : file_.occupied() - staysUnsaved) {
    const ValueId value = file_.holder(reg);
    if (!file_.isAtHome(reg) && values_[value].liveInto == target) {
      parallel_.add(Location::in(reg), Location::homeOf(value));
    }
  }
  uint32_t argument = function_.edgeFrom(edge).firstArgument;
  for (const ValueId phi : phis) {
    const ValueId value = function_.operands[argument++].value;
    if (!liveness_.values[phi].isUsed) continue;
    const Register reg = values_[phi].chosen;
    const Location from = file_.locationOf(value);
    if (reg != Register::None) parallel_.add(from, Location::in(reg));
    const bool isStored = slots_.share(phi, value) && from.isRegister() && file_.isAtHome(from.reg);
    if ((reg == Register::None || values_[phi].arrivesAtHome) && !isStored)
      parallel_.add(from, Location::homeOf(phi));
  }

  // A free general register breaks a cycle faster than the scratch register, which is a float one.
  const Register free = ((registers_.allocatable & RegisterSet::of(RegisterClass::General)) -
                         registers_.calleeSaved - busy)
                            .first();
  parallel_.flush(result_.moves, free == Register::None ? registers_.scratch : free);
}

}  // namespace weir::regalloc
