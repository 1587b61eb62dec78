#include "backend/emitter.h"

namespace weir::backend {

Label Emitter::trapLabel(TrapKind kind, uint32_t line) {
  if (traps_.empty() || traps_.back().second.kind != kind || traps_.back().second.line != line) {
    traps_.emplace_back(newLabel(), Trap{kind, line});
  }
  return traps_.back().first;
}

Label Emitter::call(Symbol symbol) {
  emitUnlinkedCall();
  const Label returnAddress = here();
  code_.relocations.push_back({indexOf(returnAddress), symbol});
  return returnAddress;
}

void Emitter::callFunction(const Instruction& instruction, uint32_t frameSize) {
  const Label returnAddress =
      call({Symbol::Kind::Function, static_cast<uint32_t>(instruction.immediate)});
  if (instruction.isSafepoint) addStackMap(returnAddress, frameSize);
}

void Emitter::callRuntime(const Instruction& instruction, uint32_t frameSize) {
  const Label returnAddress =
      call({usesFloats_ ? Symbol::Kind::RuntimeWithFloats : Symbol::Kind::Runtime,
            static_cast<uint32_t>(instruction.immediate)});
  if (instruction.isSafepoint) addStackMap(returnAddress, frameSize);
}

void Emitter::addStackMap(Label returnAddress, uint32_t frameSize) {
  CodeTables& tables = code_.tables;
  const auto first = static_cast<uint32_t>(tables.roots.size());
  for (const Root& root :
       allocation_.safepoints[tables.stackMaps.size()].roots.of(allocation_.roots)) {
    const bool isNarrow = function_.values[root.value].kind == ValueKind::NarrowReference;
    if (root.reg != Register::None) tables.roots.push_back({0, root.reg, isNarrow});
    if (root.isInSlot) tables.roots.push_back({slotOffset(root.value), Register::None, isNarrow});
  }
  tables.stackMaps.push_back(
      {indexOf(returnAddress), frameSize, {first, static_cast<uint32_t>(tables.roots.size())}});
}

void Emitter::emitTraps() {
  // The return address of its call tells which trap it was.
  for (const auto& [label, trap] : traps_) {
    bind(label);
    code_.tables.traps.push_back({indexOf(call({Symbol::Kind::Trap})), trap});
  }
}

void Emitter::emitNullChecked(const Instruction& instruction) {
  const Label start = here();
  emitInstruction(instruction);
  code_.tables.traps.push_back(
      {indexOf(here()), {TrapKind::Null, instruction.line}, indexOf(start)});
}

void Emitter::finishTables() {
  code_.tables.savedRegisters = allocation_.usedCalleeSaved;
  const auto resolve = [this](uint32_t& offset) { offset = offsetOf(static_cast<Label>(offset)); };
  for (Relocation& relocation : code_.relocations) resolve(relocation.returnOffset);
  for (StackMap& map : code_.tables.stackMaps) resolve(map.returnOffset);
  for (TrapSite& site : code_.tables.traps) {
    resolve(site.returnOffset);
    if (site.faultsFrom != UINT32_MAX) resolve(site.faultsFrom);
  }
}

}  // namespace weir::backend
