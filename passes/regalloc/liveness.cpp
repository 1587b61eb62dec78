// Given what is live into each block, one backward scan of each finds the rest.
#include "passes/regalloc/liveness.h"

#include <llvm/ADT/STLExtras.h>

#include "passes/regalloc/live_ins.h"

namespace weir::regalloc {
namespace {

class Analysis {
 public:
  Analysis(const MachineFunction& function, Liveness& result)
      : function_(function),
        result_(result),
        values_(result.values),
        marks_(function.values.size()) {}

  void run() {
    for (const ValueId id : IdRange<ValueId>(1, values_.size())) {
      values_[id].registerClass = function_.values[id].registerClass();
      values_[id].staysAtHome = function_.values[id].isConstant();
    }
    if (function_.blocks.size() > 1) firstRealUses_ = findLiveIns(function_, result_);
    if (result_.spareReferences < 0) return;
    for (auto block = static_cast<uint32_t>(function_.blocks.size()); block-- > 0;) scan(block);
  }

 private:
  struct Member {
    ValueId value;
    double callsWhenAdded;
  };

  // References have a set of their own, so that a safepoint need not look at the other values.
  llvm::SmallVectorImpl<Member>& setOf(ValueId value) {
    return function_.values[value].isReference() ? references_ : others_;
  }

  // These are sparse sets: marks_ holds each member's position, from 1.
  bool insert(ValueId value) {
    if (marks_[value] != 0) return false;
    auto& set = setOf(value);
    set.push_back({value, calls_});
    marks_[value] = static_cast<uint32_t>(set.size());
    ++pressure_[values_[value].registerClass];
    return true;
  }
  bool erase(ValueId value) {
    const uint32_t position = marks_[value];
    if (position == 0) return false;
    auto& set = setOf(value);
    marks_[set.back().value] = position;
    leave(std::exchange(set[position - 1], set.back()));
    set.pop_back();
    --pressure_[values_[value].registerClass];
    return true;
  }
  void leave(const Member& member) {
    marks_[member.value] = 0;
    values_[member.value].callFrequency += static_cast<float>(calls_ - member.callsWhenAdded);
  }

  void scan(uint32_t index) {
    const Block& block = function_.blocks[index];
    for (const backend::Successor& edge : function_.successorsOf(block)) {
      for (const ValueId value : result_.liveInto(edge.block)) insert(value);
      hintAtPhis(edge);
    }
    for (uint32_t at = block.instructions.end; at-- > block.instructions.first;) {
      scanInstruction(index, at);
    }
    for (auto* set : {&references_, &others_}) {
      for (const Member& member : *set) leave(member);
      set->clear();
    }
    result_.blocks[index].callFrequency = static_cast<float>(std::exchange(calls_, 0));
    pressure_ = {};
  }

  void hintAtPhis(const backend::Successor& edge) {
    uint32_t argument = edge.firstArgument;
    for (const ValueId phi : function_.blocks[edge.block].phis.of(function_.phis)) {
      const ValueId value = function_.operands[argument++].value;
      hint(value, edge.frequency, phi, Register::None);
      // An argument may as well start in the callee-saved register that its phi will want.
      values_[value].callFrequency =
          std::max(values_[value].callFrequency, values_[phi].callFrequency);
    }
  }

  void hint(ValueId id, float frequency, ValueId phi, Register reg) {
    Liveness::ValueFacts& value = values_[id];
    if (frequency < value.hintFrequency || id == phi) return;
    value.hintFrequency = frequency;
    value.hintPhi = phi;
    value.hintRegister = reg;
  }

  void scanInstruction(uint32_t blockIndex, uint32_t at) {
    const Block& block = function_.blocks[blockIndex];
    const Instruction& instruction = function_.instructions[at];
    const uint32_t first = instruction.firstOperand;
    const uint32_t end = first + instruction.operandCount;
    result_.blocks[blockIndex].pressure.raiseTo(pressure_);
    for (uint32_t i = first; i < end; ++i) {
      const Operand& operand = function_.operands[i];
      if (operand.role == Role::Def) result_.operands[i].dies = !erase(operand.value);
    }
    if (instruction.isCall && !block.isCold) calls_ += block.frequency;
    if (instruction.isSafepoint) recordReferences();
    for (uint32_t i = end; i-- > first;) {
      const Operand& operand = function_.operands[i];
      if (!operand.readsValue()) continue;
      Liveness::ValueFacts& value = values_[operand.value];
      // Edges make or load what stays at home, so those need no register beforehand.
      if (value.staysAtHome && operand.role == Role::Argument) continue;
      const uint32_t needed = operand.role == Role::Argument
                                  ? std::min(value.nextUse, whenPhiIsNeeded(blockIndex, i, at))
                                  : at;
      result_.operands[i] = {std::exchange(value.nextUse, needed),
                             !value.staysAtHome && insert(operand.value)};
      value.isUsed = true;
      if (operand.isFixed) hint(operand.value, block.frequency, ValueId::None, operand.reg);
    }
    result_.blocks[blockIndex].pressure.raiseTo(pressure_);
  }

  /// An argument is needed no sooner than its phi, so a value that only passes through merges
  /// counts as far away.
  uint32_t whenPhiIsNeeded(uint32_t blockIndex, uint32_t operand, uint32_t at) const {
    const llvm::ArrayRef<backend::Successor> edges =
        function_.successorsOf(function_.blocks[blockIndex]);
    const backend::Successor& edge = *std::prev(
        std::ranges::upper_bound(edges, operand, {}, &backend::Successor::firstArgument));
    const ValueId phi =
        function_.phis[function_.blocks[edge.block].phis.first + operand - edge.firstArgument];
    if (edge.block > blockIndex) return values_[phi].nextUse;
    return firstRealUses_[phi] <= blockIndex ? at : kNever;
  }

  void recordReferences() {
    result_.spareReferences -= static_cast<int64_t>(references_.size());
    if (result_.spareReferences < 0) return;
    const auto first = static_cast<uint32_t>(result_.lists.size());
    for (const Member& member : references_) result_.lists.push_back(member.value);
    result_.safepointReferences.push_back({first, static_cast<uint32_t>(result_.lists.size())});
  }

  const MachineFunction& function_;
  Liveness& result_;
  IdVector<ValueId, Liveness::ValueFacts>& values_;
  IdVector<ValueId, uint32_t> marks_;
  IdVector<ValueId, uint32_t> firstRealUses_;
  llvm::SmallVector<Member, 32> references_;
  llvm::SmallVector<Member, 32> others_;
  double calls_ = 0;  // The frequency of those that the scan of this block has passed.
  Pressure pressure_;
};

}  // namespace

Liveness::Liveness(const MachineFunction& function)
    : values(function.values.size()),
      operands(function.operands.size()),
      blocks(function.blocks.size()),
      spareReferences(static_cast<int64_t>(
          kMostLiveReferences + (kLiveReferencesPerInstruction * function.instructions.size()))) {
  Analysis(function, *this).run();
}

}  // namespace weir::regalloc
