#include "passes/regalloc/allocate_registers.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "passes/regalloc/allocator.h"
#include "passes/regalloc/spills.h"

namespace weir::regalloc {
namespace {

// A callee-saved register costs a save and a restore for each call of the function, so a value
// takes one if the calls it crosses run about as often.
constexpr float kCallsWorthARegister = 0.5F;
constexpr int kLongestHintChain = 4;

}  // namespace

Allocator::Allocator(MachineFunction& function, const RegisterFacts& registers, Liveness& liveness,
                     Allocation& result)
    : function_(function),
      registers_(registers),
      liveness_(liveness),
      slots_(function, liveness_),
      result_(result),
      file_(function.values.size(), function.blocks.size()),
      parallel_(function.values.size(), slots_),
      values_(function.values.size()),
      liveIn_(liveness_.emptySet()),
      states_(function.blocks.size()) {}

void Allocator::run() {
  findLoops();
  result_.firstMove.resize(function_.instructions.size() + 1);
  result_.moves.reserve(function_.instructions.size() / 2);
  result_.roots.reserve(liveness_.references.size());
  result_.safepoints.reserve(liveness_.safepointReferences.size());
  for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
    enterBlock(index);
    for (uint32_t at = block().instructions.first; at < block().instructions.end; ++at) {
      allocateInstruction(at);
    }
    if (block().successors.size() != 0) states_[index].exit = file_.save();
  }
  result_.firstMove.back() = static_cast<uint32_t>(result_.moves.size());
  resolveEdges();
  placeSpills(function_, liveness_, slots_, result_,
              [this](ValueId phi) { return values_[phi].onEntry; });
}

void Allocator::allocateInstruction(uint32_t at) {
  position_ = at;
  result_.firstMove[at] = static_cast<uint32_t>(result_.moves.size());
  const Instruction& instruction = function_.instructions[at];
  const llvm::MutableArrayRef<Operand> operands = function_.operandsOf(instruction);
  const Liveness::OperandFacts* facts = liveness_.operands.data() + instruction.firstOperand;

  bool isConstrained = instruction.isCall;
  for (const Operand& operand : operands)
    isConstrained |= anyOf(operand.isFixed, operand.role == Role::Temporary);
  RegisterSet excluded;
  if (isConstrained) {
    excluded = meetConstraints(instruction);
  } else {
    loadUses(instruction, {});
  }
  Register preferred = Register::None;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    if (!operand.readsValue()) continue;
    Liveness::ValueFacts& value = liveness_.values[operand.value];
    if (operand.role == Role::Argument) {
      if (!value.staysAtHome) value.nextUse = facts[i].nextUse;
      continue;
    }
    value.nextUse = facts[i].nextUse;
    values_[operand.value].previousUse = at;
    if (operand.role == Role::LateUse && operand.reg != Register::None) excluded.add(operand.reg);
    const Register reg = file_.registerOf(operand.value);
    const bool isDone =
        value.staysAtHome ? value.nextUse == kNever && !isUsedInLoop(operand.value) : facts[i].dies;
    if (!isDone || reg == Register::None) continue;
    file_.release(reg);
    if (preferred == Register::None && operand.role == Role::Use) preferred = reg;
  }
  defineResults(instruction, excluded, preferred);
  if (instruction.isSafepoint) recordRoots();
}

/// Loads the uses and takes the temporaries. Returns the registers that no result may have.
RegisterSet Allocator::meetConstraints(const Instruction& instruction) {
  RegisterSet excluded = clearFixedRegisters(instruction);
  RegisterSet locked = loadUses(instruction, excluded);
  if (!excluded.empty()) moveFixedUses(instruction);
  for (Operand& operand : function_.operandsOf(instruction)) {
    if (operand.role != Role::Temporary || operand.isFixed) continue;
    operand.reg = take(ValueId::None, locked);
    locked.add(operand.reg);
    excluded.add(operand.reg);
  }
  return excluded;
}

/// Empties the registers that the instruction names or destroys, and returns them.
RegisterSet Allocator::clearFixedRegisters(const Instruction& instruction) {
  const llvm::ArrayRef<Operand> operands = function_.operandsOf(instruction);
  RegisterSet destroyed;
  if (instruction.isCall) destroyed = RegisterSet(UINT64_MAX) - registers_.calleeSaved;
  RegisterSet blocked = destroyed;
  RegisterSet inPlace;
  for (const Operand& operand : operands) {
    if (!operand.isFixed || operand.role == Role::Reserved) continue;
    blocked.add(operand.reg);
    if (!operand.isUse()) destroyed.add(operand.reg);
    if (operand.isUse() && file_.registerOf(operand.value) == operand.reg) inPlace.add(operand.reg);
  }
  if (blocked.empty()) return blocked;

  displaced_.clear();
  for (const Register reg : (blocked & file_.occupied()) - (inPlace - destroyed)) {
    const ValueId value = file_.holder(reg);
    bool isDead = liveness_.values[value].staysAtHome;
    bool isNeeded = false;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].value != value) continue;
      isDead |= liveness_.operands[instruction.firstOperand + i].dies;
      isNeeded |= !operands[i].isFixed;
      if (operands[i].isFixed) displaced_.emplace_back(value, reg);
    }
    if (isDead && !isNeeded) {
      file_.release(reg);
    } else {
      relocate(reg, blocked);
    }
  }
  return blocked;
}

void Allocator::relocate(Register from, RegisterSet blocked) {
  const ValueId value = file_.holder(from);
  RegisterSet candidates = freeRegisters(classOf(from)) - blocked;
  if (!crossesCalls(value))
    candidates = candidates - (registers_.calleeSaved - result_.usedCalleeSaved);
  const Register to = chooseFree(value, candidates);
  if (to == Register::None) return evict(from);
  result_.moves.push_back({Location::in(from), Location::in(to)});
  file_.transfer(from, to);
}

/// Brings the uses that are not fixed into registers, and adds those to `locked`.
RegisterSet Allocator::loadUses(const Instruction& instruction, RegisterSet locked) {
  const llvm::MutableArrayRef<Operand> operands = function_.operandsOf(instruction);
  bool isComplete = true;
  for (Operand& operand : operands) {
    if (!operand.isUse() || operand.isFixed) continue;
    operand.reg = file_.registerOf(operand.value);
    if (operand.reg == Register::None) {
      isComplete = false;
    } else {
      locked.add(operand.reg);
    }
  }
  if (isComplete) return locked;

  for (size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = operands[i];
    if (!operand.isUse() || operand.reg != Register::None) continue;
    operand.reg = file_.registerOf(operand.value);
    if (operand.reg != Register::None) continue;
    const Liveness::ValueFacts& value = liveness_.values[operand.value];
    if (operand.mayBeInSlot && !value.staysAtHome &&
        (liveness_.operands[instruction.firstOperand + i].dies ||
         (freeRegisters(value.registerClass) - locked).empty())) {
      continue;
    }
    operand.reg = take(operand.value, locked);
    locked.add(operand.reg);
    result_.moves.push_back({Location::homeOf(operand.value), Location::in(operand.reg)});
    file_.assign(operand.reg, operand.value, true);
  }
  return locked;
}

// The copies in fixed registers are not tracked: they last only for the instruction.
void Allocator::moveFixedUses(const Instruction& instruction) {
  for (const Operand& operand : function_.operandsOf(instruction)) {
    if (!operand.isUse() || !operand.isFixed) continue;
    Location from = file_.locationOf(operand.value);
    for (const auto& [value, reg] : displaced_) {
      if (value == operand.value) from = Location::in(reg);
    }
    parallel_.add(from, Location::in(operand.reg));
  }
  parallel_.flush(result_.moves, registers_.scratch);
}

void Allocator::defineResults(const Instruction& instruction, RegisterSet excluded,
                              Register preferred) {
  const llvm::MutableArrayRef<Operand> operands = function_.operandsOf(instruction);
  for (size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = operands[i];
    if (operand.role != Role::Def) continue;
    if (!operand.isFixed) operand.reg = take(operand.value, excluded, preferred);
    excluded.add(operand.reg);
    if (liveness_.operands[instruction.firstOperand + i].dies) continue;
    file_.assign(operand.reg, operand.value, false);
    // The other arguments of a phi that has no register yet should agree with this one.
    Register& proposed = values_[liveness_.values[operand.value].hintPhi].chosen;
    if (proposed == Register::None) proposed = operand.reg;
  }
}

void Allocator::recordRoots() {
  const auto& all = liveness_.safepointReferences;
  const Span references = all[all.size() - 1 - result_.safepoints.size()];
  const auto first = static_cast<uint32_t>(result_.roots.size());
  for (const ValueId value : references.of(liveness_.references)) {
    const Register reg = file_.registerOf(value);
    result_.roots.push_back({value, reg, reg == Register::None || file_.isAtHome(reg)});
  }
  result_.safepoints.push_back({position_, {first, static_cast<uint32_t>(result_.roots.size())}});
}

RegisterSet Allocator::freeRegisters(RegisterClass kind) const {
  return (usable_ & RegisterSet::of(kind)) - file_.occupied();
}

bool Allocator::crossesCalls(ValueId value) const {
  return liveness_.values[value].callFrequency >= kCallsWorthARegister;
}

Register Allocator::hintFor(ValueId value) const {
  for (int step = 0; step < kLongestHintChain; ++step) {
    const Liveness::ValueFacts& facts = liveness_.values[value];
    if (facts.hintPhi == ValueId::None) return facts.hintRegister;
    value = facts.hintPhi;
    if (values_[value].chosen != Register::None) return values_[value].chosen;
  }
  return Register::None;
}

Register Allocator::chooseFree(ValueId value, RegisterSet candidates, Register preferred) {
  const RegisterSet calleeSaved = candidates & registers_.calleeSaved;
  const RegisterSet paidFor = calleeSaved & result_.usedCalleeSaved;
  const RegisterSet callerSaved = candidates - calleeSaved;
  const bool wantsCalleeSaved = crossesCalls(value) && !calleeSaved.empty();
  const RegisterSet acceptable = wantsCalleeSaved ? calleeSaved : callerSaved | paidFor;

  Register reg = hintFor(value);
  if (!acceptable.contains(reg)) reg = preferred;
  if (!acceptable.contains(reg)) reg = wantsCalleeSaved ? Register::None : callerSaved.first();
  if (reg == Register::None) reg = (paidFor.empty() ? calleeSaved : paidFor).first();
  if (calleeSaved.contains(reg)) result_.usedCalleeSaved.add(reg);
  return reg;
}

/// An empty register for `value`, or for a general temporary if it is None.
Register Allocator::take(ValueId value, RegisterSet excluded, Register preferred) {
  const RegisterClass kind = liveness_.values[value].registerClass;
  const RegisterSet candidates = freeRegisters(kind) - excluded;
  const RegisterSet victims = (file_.occupied() & RegisterSet::of(kind)) - excluded;
  if ((candidates - (registers_.calleeSaved - result_.usedCalleeSaved)).empty() &&
      !victims.empty()) {
    // Outside loops, making a constant again is cheaper than saving one more register.
    const Register victim = farthest(victims);
    const ValueId held = file_.holder(victim);
    if (candidates.empty() || (liveness_.values[held].staysAtHome && !isUsedInLoop(held))) {
      evict(victim);
      return victim;
    }
  }
  if (!candidates.empty()) return chooseFree(value, candidates, preferred);
  // The operands hold every register that cold code may use freely.
  return chooseFree(value,
                    (registers_.allocatable & RegisterSet::of(kind)) - file_.occupied() - excluded);
}

Register Allocator::farthest(RegisterSet candidates) const {
  Register best = Register::None;
  uint64_t bestDistance = 0;
  for (const Register reg : candidates) {
    const ValueId value = file_.holder(reg);
    // What needs no store is cheaper to drop, and a constant is cheap to bring back as well.
    const unsigned weight =
        liveness_.values[value].staysAtHome ? 8 : 2 + (file_.isAtHome(reg) ? 1 : 0);
    if (const uint64_t distance = (distanceToUse(value) + 1) * weight; distance > bestDistance) {
      best = reg;
      bestDistance = distance;
    }
  }
  return best;
}

bool Allocator::isUsedInLoop(ValueId value) const {
  if (openLoops_.empty()) return false;
  const Span loop = openLoops_.back()->instructions;
  return liveness_.values[value].nextUse < loop.end ||
         (values_[value].previousUse >= loop.first &&
          (liveness_.values[value].staysAtHome ||
           liveness_.values[value].block < openLoops_.back()->header));
}

// Cold blocks come last, so a value that only they need is far away without any weighting.
uint64_t Allocator::distanceToUse(ValueId value) const {
  const uint32_t next = liveness_.values[value].nextUse;
  if (openLoops_.empty()) return next - position_;
  const Span loop = openLoops_.back()->instructions;
  if (next < loop.end) return next - position_;
  if (isUsedInLoop(value))
    return (loop.end - position_) + (values_[value].previousUse - loop.first);
  return (uint64_t{next} - position_ + loop.size()) * 8;
}

void Allocator::evict(Register reg) {
  if (!file_.isAtHome(reg)) {
    result_.moves.push_back({Location::in(reg), Location::homeOf(file_.holder(reg))});
  }
  file_.release(reg);
}

absl::StatusOr<Allocation> allocateRegisters(MachineFunction& function,
                                             const RegisterFacts& registers) {
  // These are large, so each exists once on the stack.
  absl::StatusOr<Allocation> result(absl::in_place);
  Liveness liveness(function);
  if (liveness.spareReferences < 0) {
    result = absl::ResourceExhaustedError(
        fmt::format("keeps too many references live: counted at each block and safepoint, they may "
                    "come to {} and {} more for each instruction",
                    Liveness::kMostLiveReferences, Liveness::kLiveReferencesPerInstruction));
  } else {
    Allocator(function, registers, liveness, *result).run();
  }
  return result;
}

}  // namespace weir::regalloc
