// Makes the registers at the end of each block what its successors expect.
#include "passes/regalloc/allocator.h"

namespace weir::regalloc {

void Allocator::resolveEdges() {
  result_.edgeMoves.resize(function_.successors.size());
  for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
    const Block& target = function_.blocks[index];
    if (!needsEdgeMoves(target)) continue;
    markLiveIns(index);
    RegisterSet phiRegisters;
    for (const ValueId phi : target.phis.of(function_.phis)) {
      const Register reg = values_[phi].onEntry;
      phiRegisters = phiRegisters | RegisterFile::onlyIf(reg != Register::None, reg);
    }
    for (const backend::Predecessor edge : target.predecessors.of(function_.predecessors)) {
      if (edge.block == states_[index].copiedFrom) continue;
      const auto first = static_cast<uint32_t>(result_.moves.size());
      resolveEdge(edge, index, phiRegisters);
      result_.edgeMoves[edge.edge] = {first, static_cast<uint32_t>(result_.moves.size())};
    }
  }
}

void Allocator::resolveEdge(backend::Predecessor edge, uint32_t target, RegisterSet phiRegisters) {
  const RegisterFile::Snapshot& entry = states_[target].entry;
  file_.restore(states_[edge.block].exit);
  const RegisterSet wanted = entry.occupied - phiRegisters;
  const RegisterSet missing = wanted & file_.changedSince(entry);
  RegisterSet staysUnsaved = wanted - missing - entry.atHome;
  for (const Register reg : missing) {
    const Location from = file_.locationOf(file_.holderIn(entry, reg));
    parallel_.add(from, Location::in(reg));
    staysUnsaved =
        staysUnsaved |
        RegisterFile::onlyIf(allOf(from.isRegister(), !entry.atHome.contains(reg)), from.reg);
  }
  for (const Register reg : file_.occupied() - staysUnsaved - file_.atHome()) {
    const ValueId value = file_.holder(reg);
    if (isLiveIn(value)) parallel_.add(Location::in(reg), Location::homeOf(value));
  }
  uint32_t argument = function_.edgeFrom(edge).firstArgument;
  for (const ValueId phi : function_.blocks[target].phis.of(function_.phis)) {
    const ValueId value = function_.operands[argument++].value;
    if (!liveness_.values[phi].isUsed) continue;
    const Register reg = values_[phi].onEntry;
    const Location from = file_.locationOf(value);
    if (reg != Register::None) parallel_.add(from, Location::in(reg));
    if (!anyOf(reg == Register::None, entry.atHome.contains(reg))) continue;
    if (!slots_.share(phi, value) || !file_.isAtHome(from.reg))
      parallel_.add(from, Location::homeOf(phi));
  }

  // A free general register breaks a cycle faster than the scratch register, which is a float one.
  const Register free = ((registers_.allocatable & RegisterSet::of(RegisterClass::General)) -
                         registers_.calleeSaved - file_.occupied() - entry.occupied)
                            .first();
  parallel_.flush(result_.moves, free == Register::None ? registers_.scratch : free);
}

}  // namespace weir::regalloc
