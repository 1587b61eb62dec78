// The registers on entry to a block. Nothing is emitted here: whatever differs from the end of a
// predecessor becomes moves on that edge.
#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "passes/regalloc/allocator.h"

namespace weir::regalloc {
namespace {

// Calls in a loop count if they run on at least this share of its trips.
constexpr float kFrequentCalls = 0.25F;
constexpr std::array kClasses = {RegisterClass::General, RegisterClass::Float};

}  // namespace

void Allocator::findLoops() {
  llvm::SmallVector<size_t, 8> open;
  const auto close = [&] {
    const Loop& inner = loops_[open.pop_back_val()];
    if (open.empty()) return;
    Loop& outer = loops_[open.back()];
    outer.pressure.raiseTo(inner.pressure);
    outer.callFrequency += inner.callFrequency;
    outer.isInnermost = false;
  };
  for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
    const Block& current = function_.blocks[index];
    const uint32_t first = current.instructions.first;
    while (!open.empty() && loops_[open.back()].instructions.end <= first) close();
    if (current.loopEnd != 0) {
      open.push_back(loops_.size());
      loops_.push_back({index, {first, function_.blocks[current.loopEnd - 1].instructions.end}});
    }
    if (open.empty()) continue;
    loops_[open.back()].pressure.raiseTo(liveness_.blocks[index].pressure);
    loops_[open.back()].callFrequency += liveness_.blocks[index].callFrequency;
  }
  while (!open.empty()) close();
}

void Allocator::enterBlock(uint32_t index) {
  blockIndex_ = index;
  position_ = block().instructions.first;
  usable_ = registers_.allocatable;
  if (block().isCold) usable_ = usable_ - (registers_.calleeSaved - result_.usedCalleeSaved);
  if (index == 0) return;
  while (!openLoops_.empty() && openLoops_.back()->instructions.end <= position_)
    openLoops_.pop_back();
  const bool isHeader = block().loopEnd != 0;
  if (isHeader) openLoops_.push_back(&loops_[loopsEntered_++]);

  const auto predecessors = block().predecessors.of(function_.predecessors);
  const backend::Predecessor primary =
      *std::ranges::max_element(predecessors, {}, [&](backend::Predecessor edge) {
        return edge.block < index ? function_.edgeFrom(edge).frequency : -1;
      });
  if (primary.block != index - 1) file_.restore(states_[primary.block].exit);
  markLiveIns(index);

  // A phi takes over its argument's register if nothing else needs the argument.
  uint32_t argument = function_.edgeFrom(primary).firstArgument;
  for (const ValueId phi : block().phis.of(function_.phis)) {
    const ValueId value = function_.operands[argument++].value;
    const Register reg = file_.registerOf(value);
    values_[phi].arrivesAtHome =
        slots_.share(phi, value) && (reg == Register::None || file_.isAtHome(reg));
    if (reg != Register::None || values_[phi].arrivesAtHome) values_[phi].chosen = reg;
  }
  releaseDeadValues();
  if (!needsEdgeMoves(block())) return;

  reconcileHomes(primary);
  Pressure spare;
  if (isHeader) spare = {{makeRoomForLoop(kClasses[0]), makeRoomForLoop(kClasses[1])}};
  placePhis();
  if (isHeader) {
    // Phis that only pass a value round the loop make way too.
    if (block().phis.size() != 0)
      spare = {{makeRoomForLoop(kClasses[0]), makeRoomForLoop(kClasses[1])}};
    fetchLoopValues(spare);
  }
  if (!isHeader && block().phis.size() == 0) states_[index].copiedFrom = primary.block;
  states_[index].entry = file_.save();
  for (const ValueId phi : block().phis.of(function_.phis))
    values_[phi].onEntry = file_.registerOf(phi);
}

void Allocator::releaseDeadValues() {
  RegisterSet notLive;
  for (const Register reg : file_.occupied())
    notLive = notLive | RegisterFile::onlyIf(!isLiveIn(file_.holder(reg)), reg);
  for (const Register reg : notLive) {
    const ValueId value = file_.holder(reg);
    const Liveness::ValueFacts& facts = liveness_.values[value];
    // The copy of a resident could outlast the next run of its definition. At a merge the other
    // edges would have to make a constant again, which only a loop repays.
    const bool stays =
        facts.staysAtHome && !facts.isResident &&
        (isUsedInLoop(value) || (block().predecessors.size() == 1 && facts.nextUse != kNever));
    if (!stays) file_.release(reg);
  }
}

// Counting on a slot that a warm predecessor has not written would force a store on its edge.
void Allocator::reconcileHomes(backend::Predecessor primary) {
  if (file_.atHome().empty()) return;
  for (const backend::Predecessor edge : block().predecessors.of(function_.predecessors)) {
    if (edge.block >= blockIndex_ || edge.block == primary.block) continue;
    const RegisterFile::Snapshot& exit = states_[edge.block].exit;
    for (const Register there : exit.occupied - exit.atHome) {
      const Register here = file_.registerOf(file_.holderIn(exit, there));
      if (file_.isAtHome(here)) file_.forgetHome(here);
    }
  }
}

/// Sends away as many of the values that the loop does not use as it needs registers for, so that
/// none is reloaded on every trip. Returns how many registers the loop then leaves unused.
int Allocator::makeRoomForLoop(RegisterClass kind) {
  const Loop& loop = *openLoops_.back();
  const RegisterSet ofKind = RegisterSet::of(kind);
  int passingThrough = 0;
  int usedAcrossCalls = 0;
  const auto count = [&](ValueId value) {
    if (liveness_.values[value].registerClass != kind || liveness_.values[value].isResident) return;
    passingThrough += isUsedInLoop(value) ? 0 : 1;
    usedAcrossCalls += isUsedInLoop(value) && crossesCalls(value) ? 1 : 0;
  };
  liveness_.forEachLiveInto(blockIndex_, count);
  llvm::for_each(block().phis.of(function_.phis), count);
  // One register is kept back for a constant, or for a result that cannot share with an operand.
  int room = (usable_ & ofKind).size() - (loop.pressure[kind] - passingThrough) - 1;
  const bool calls = loop.callFrequency >= block().frequency * kFrequentCalls;
  if (calls)
    room = std::min(room, (usable_ & registers_.calleeSaved & ofKind).size() - usedAcrossCalls);

  RegisterSet idle;
  for (const Register reg : file_.occupied() & ofKind) {
    const ValueId value = file_.holder(reg);
    if (calls && !registers_.calleeSaved.contains(reg) &&
        (!isUsedInLoop(value) || liveness_.values[value].staysAtHome)) {
      file_.release(reg);
    } else if (!isUsedInLoop(value)) {
      idle.add(reg);
    }
  }
  while (!idle.empty() && idle.size() > room) {
    const Register victim = farthest(idle);
    idle.remove(victim);
    file_.release(victim);
  }
  if (!calls) return room - idle.size();
  for (const Register reg : (file_.occupied() & ofKind) - registers_.calleeSaved) {
    const Register safe =
        chooseFree(file_.holder(reg), freeRegisters(kind) & registers_.calleeSaved);
    if (safe != Register::None) file_.transfer(reg, safe);
  }
  return 0;
}

void Allocator::placePhis() {
  llvm::SmallVector<ValueId, 8> homeless;
  for (const ValueId phi : block().phis.of(function_.phis)) {
    if (!liveness_.values[phi].isUsed || liveness_.values[phi].isResident) continue;
    const Register reg = values_[phi].chosen;
    // Outside a loop's own values, what was spilled stays so until it is needed.
    const bool isAtHome =
        values_[phi].arrivesAtHome && (block().loopEnd == 0 || !isUsedInLoop(phi));
    if (isAtHome && reg == Register::None) continue;
    const bool isExposed =
        block().loopEnd != 0 && crossesCalls(phi) && !registers_.calleeSaved.contains(reg);
    if (reg == Register::None || file_.occupied().contains(reg) || isExposed) {
      homeless.push_back(phi);
    } else {
      file_.assign(reg, phi, isAtHome);
    }
  }
  for (const ValueId phi : homeless) {
    const RegisterClass kind = liveness_.values[phi].registerClass;
    Register reg = chooseFree(phi, freeRegisters(kind), values_[phi].chosen);
    if (reg == Register::None) {
      reg = farthest(file_.occupied() & RegisterSet::of(kind));
      if (distanceToUse(file_.holder(reg)) <= distanceToUse(phi))
        continue;  // It starts in its slot.
      file_.release(reg);
    }
    file_.assign(reg, phi, false);
    values_[phi].chosen = reg;
  }
}

/// Loads what an innermost loop uses before it starts, as far as there is room.
void Allocator::fetchLoopValues(Pressure spare) {
  const Loop& loop = *openLoops_.back();
  if (!loop.isInnermost) return;
  const bool calls = loop.callFrequency >= block().frequency * kFrequentCalls;
  for (const Instruction& instruction : loop.instructions.of(function_.instructions)) {
    for (const Operand& operand : function_.operandsOf(instruction)) {
      if (!operand.isUse() || operand.isFixed || file_.registerOf(operand.value) != Register::None)
        continue;
      const Liveness::ValueFacts& facts = liveness_.values[operand.value];
      if (facts.isResident) continue;
      int& room = spare[facts.registerClass];
      // A live value is already counted in the loop's pressure, but a constant is not.
      if (facts.staysAtHome ? calls || room < 0 : !isLiveIn(operand.value)) continue;
      RegisterSet candidates = freeRegisters(facts.registerClass);
      if (calls) candidates = candidates & registers_.calleeSaved;
      if (candidates.empty() || (!calls && room < -1)) continue;
      file_.assign(chooseFree(operand.value, candidates), operand.value, true);
      room -= facts.staysAtHome ? 1 : 0;
    }
  }
}

}  // namespace weir::regalloc
