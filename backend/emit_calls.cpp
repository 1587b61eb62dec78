// Every call is a site with its frame's size, also one that reaches no safepoint: a trap or an
// exception unwinds through it.
#include "backend/emitter.h"

namespace weir::backend {

void Emitter::describeFrame(uint32_t size, uint32_t savedCount) {
  auto& rows = code_.tables.frame.rows;
  if (!rows.empty() && size == frame_.frameSize && savedCount == frame_.savedCount) return;
  frame_ = {indexOf(here()), size, static_cast<uint8_t>(savedCount)};
  rows.push_back(frame_);
}

void Emitter::relocate(Relocation::Kind kind, Symbol symbol) {
  code_.relocations.push_back({indexOf(here()), kind, symbol});
}

Site& Emitter::addSite(Site::Kind kind, uint32_t line) {
  return code_.tables.sites.emplace_back(
      Site{indexOf(here()), frame_.frameSize, line, kind, frame_.savedCount});
}

Site& Emitter::addCallSite(const Instruction& instruction) {
  if (!instruction.isSafepoint) return addSite(Site::Kind::LeafCall, instruction.line);
  std::vector<RootLocation>& roots = code_.tables.roots;
  Site& site = addSite(Site::Kind::Call, instruction.line);
  site.roots.first = static_cast<uint32_t>(roots.size());
  for (const Root& root : allocation_.safepoints[safepointCount_++].roots.of(allocation_.roots)) {
    const bool isNarrow = function_.values[root.value].kind == ValueKind::NarrowReference;
    if (root.reg != Register::None) roots.push_back({0, root.reg, isNarrow});
    if (root.isInSlot) roots.push_back({slotOffset(root.value), Register::None, isNarrow});
  }
  site.roots.end = static_cast<uint32_t>(roots.size());
  return site;
}

void Emitter::call(const Instruction& instruction, Symbol symbol) {
  emitUnlinkedCall();
  relocate(Relocation::Kind::Call, symbol);
  addCallSite(instruction);
}

void Emitter::callCallee(const Instruction& instruction) {
  const Callee& callee = calleeOf(instruction);
  if (callee.symbol) {
    call(instruction, *callee.symbol);
  } else {
    emitIndirectCall();
    addCallSite(instruction);
  }
  CodeTables& tables = code_.tables;
  Site& site = tables.sites.back();
  if (callee.catches) site.kind = Site::Kind::CatchingCall;
  if (callee.argumentTypes.empty()) return;
  site.detail = static_cast<uint32_t>(tables.signatures.size());
  tables.signatures.push_back(callee.argumentTypes);
}

void Emitter::callRuntime(const Instruction& instruction) {
  call(instruction, {usesFloats_ ? Symbol::Kind::RuntimeWithFloats : Symbol::Kind::Runtime,
                     static_cast<uint32_t>(instruction.immediate)});
}

void Emitter::callExit(const Instruction& instruction) {
  const FrameDescription::Row before = frame_;
  saveReturnAddress();
  call(instruction, Symbol::of(Stub::Exit));
  describeFrame(before.frameSize, before.savedCount);

  CodeTables& tables = code_.tables;
  tables.sites.back().kind = Site::Kind::Exit;
  tables.sites.back().detail = static_cast<uint32_t>(tables.exits.size());
  for (ExitValue& value :
       tables.exits.emplace_back(function_.exits[instruction.immediate]).values) {
    if (value.place != ExitValue::Place::Operand) continue;
    const Operand& operand = function_.operandsOf(instruction)[value.where];
    const bool isInSlot = operand.reg == Register::None;
    value.place = isInSlot ? ExitValue::Place::Slot : ExitValue::Place::Register;
    value.where = isInSlot ? slotOffset(operand.value) : int64_t{indexOf(operand.reg)};
  }
}

// The return address of the call tells which trap it was.
void Emitter::callTrap(Trap trap) {
  const FrameDescription::Row before = frame_;
  if (trap.kind == TrapKind::StackOverflow && needsStackCheck(before.frameSize)) {
    // This check comes before the frame is made.
    const FrameDescription::Row entry = code_.tables.frame.rows.front();
    describeFrame(entry.frameSize, entry.savedCount);
  }
  saveReturnAddress();
  emitUnlinkedCall();
  relocate(Relocation::Kind::Call, Symbol::of(Stub::Trap));
  addSite(Site::Kind::Trap, trap.line).trap = trap.kind;
  describeFrame(before.frameSize, before.savedCount);
}

Label Emitter::trapLabel(TrapKind kind, uint32_t line) {
  if (traps_.empty() || traps_.back().second.kind != kind || traps_.back().second.line != line) {
    traps_.push_back({newLabel(), Trap{kind, line}});
  }
  return traps_.back().first;
}

void Emitter::emitTraps() {
  for (const auto& [label, trap] : traps_) {
    bind(label);
    callTrap(trap);
  }
}

void Emitter::emitNullChecked(const Instruction& instruction) {
  const Label start = here();
  emitInstruction(instruction);
  Site& site = addSite(Site::Kind::Fault, instruction.line);
  site.frameSize += kFaultFrameSize;
  site.trap = TrapKind::Null;
  site.detail = indexOf(start);
}

void Emitter::finishTables() {
  const auto resolve = [this](uint32_t& offset) { offset = offsetOf(static_cast<Label>(offset)); };
  for (Relocation& relocation : code_.relocations) resolve(relocation.end);
  for (Site& site : code_.tables.sites) {
    resolve(site.returnOffset);
    if (site.kind == Site::Kind::Fault) resolve(site.detail);
  }

  FrameDescription& frame = code_.tables.frame;
  frame.saved.push_back({Register::None, kReturnAddressOffset});
  int32_t position = 0;
  for (const Register reg : allocation_.usedCalleeSaved) {
    frame.saved.push_back({reg, savedRegisterOffset(position++)});
  }
  // Of several rows at one offset, the last holds.
  size_t kept = 0;
  for (FrameDescription::Row row : frame.rows) {
    resolve(row.offset);
    if (row.offset == code_.instructionsSize) break;
    if (kept != 0 && frame.rows[kept - 1].offset == row.offset) --kept;
    frame.rows[kept++] = row;
  }
  frame.rows.truncate(kept);
}

}  // namespace weir::backend
