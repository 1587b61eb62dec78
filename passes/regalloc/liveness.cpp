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
        live_(0),
        floats_(0),
        references_(0) {}

  void run() {
    const uint32_t count = function_.values.size();
    values_.reserve(count);
    for (const backend::Value& value : function_.values) {
      static constexpr Liveness::ValueFacts kUnknown;
      const ValueId id = values_.add(kUnknown);
      values_[id].bit = static_cast<Bit>(count + indexOf(id));
      values_[id].registerClass = value.registerClass();
      values_[id].staysAtHome = value.isConstant();
      values_[id].isReference = value.isReference();
    }
    if (function_.blocks.size() > 1) firstRealUses_ = findLiveIns(function_, result_);
    if (result_.spareReferences < 0) return;
    live_ = result_.emptySet();
    floats_ = result_.crossingWhere(
        [this](ValueId id) { return values_[id].registerClass == RegisterClass::Float; });
    references_ = result_.crossingWhere([this](ValueId id) { return values_[id].isReference; });
    for (auto block = static_cast<uint32_t>(function_.blocks.size()); block-- > 0;) scan(block);
  }

 private:
  /// Whether the value was dead. What stays at home is never live.
  bool revive(ValueId id) {
    const Liveness::ValueFacts& value = values_[id];
    const bool isNew = allOf(!value.staysAtHome, !live_.contains(value.bit));
    live_.insertIf(isNew, value.bit);
    pressure_[value.registerClass] += static_cast<int>(isNew);
    seenReferences_.pushIf(allOf(isNew, value.isReference), id);
    if (calls_ != 0 && isNew) callsAfterLife_[id] = calls_;
    return isNew;
  }
  /// Whether the value was live.
  bool kill(ValueId id) {
    const Liveness::ValueFacts& value = values_[id];
    const bool wasLive = live_.contains(value.bit);
    live_.erase(value.bit);
    pressure_[value.registerClass] -= static_cast<int>(wasLive);
    if (calls_ != 0 && wasLive) chargeCalls(id);
    return wasLive;
  }
  void chargeCalls(ValueId id) {
    values_[id].callFrequency += static_cast<float>(calls_ - std::exchange(callsAfterLife_[id], 0));
  }

  void scan(uint32_t index) {
    const Block& block = function_.blocks[index];
    for (const backend::Successor& edge : function_.successorsOf(block)) {
      for (const SetWord word : result_.liveInto(edge.block)) addLiveOut(word);
      hintAtPhis(edge);
    }
    Pressure peak = pressure_;
    scanArguments(index);
    for (uint32_t at = block.instructions.end; at-- > block.instructions.first;) {
      scanInstruction(block, at);
      peak.raiseTo(pressure_);
    }
    for (const ValueId phi : block.phis.of(function_.phis)) kill(phi);
    if (calls_ != 0) result_.forEachLiveInto(index, [this](ValueId id) { chargeCalls(id); });
    live_.replace(result_.liveInto(index), {});
    result_.blocks[index].pressure = peak;
    result_.blocks[index].callFrequency = static_cast<float>(std::exchange(calls_, 0));
    pressure_ = {};
    liveOut_.clear();
    seenReferences_.clear();
  }

  void addLiveOut(SetWord word) {
    word.bits ^= live_.common(word);
    live_.insert(word);
    liveOut_.push_back(word);
    pressure_[RegisterClass::General] += std::popcount(word.bits);
    if (const uint64_t floats = floats_.common(word); floats != 0) {
      pressure_[RegisterClass::General] -= std::popcount(floats);
      pressure_[RegisterClass::Float] += std::popcount(floats);
    }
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

  /// An argument is needed no sooner than its phi, so a value that only passes through merges
  /// counts as far away.
  void scanArguments(uint32_t index) {
    const Block& block = function_.blocks[index];
    for (const backend::Successor& edge : llvm::reverse(function_.successorsOf(block))) {
      const llvm::ArrayRef<ValueId> phis = function_.blocks[edge.block].phis.of(function_.phis);
      for (size_t i = phis.size(); i-- > 0;) {
        const Liveness::ValueFacts& value =
            values_[function_.operands[edge.firstArgument + i].value];
        // Edges make or load what stays at home, so those need no register beforehand.
        if (value.staysAtHome) continue;
        const uint32_t roundLoop =
            choose(firstRealUses_[phis[i]] <= index, block.instructions.end - 1, kNever);
        const uint32_t needed = choose(edge.block > index, values_[phis[i]].nextUse, roundLoop);
        noteUse(edge.firstArgument + i, std::min(value.nextUse, needed));
      }
    }
  }

  void scanInstruction(const Block& block, uint32_t at) {
    const Instruction& instruction = function_.instructions[at];
    const size_t first = instruction.firstOperand;
    const size_t end = first + instruction.operandCount;
    const auto define = [this](size_t i) {
      result_.operands[i].dies = !kill(function_.operands[i].value);
    };
    // Only these look at what is live between the uses and the results.
    const bool definesFirst = anyOf(instruction.isCall, instruction.isSafepoint);
    if (definesFirst) {
      for (size_t i = first; i < end; ++i) {
        if (function_.operands[i].role == Role::Def) define(i);
      }
      if (instruction.isCall && !block.isCold) passCall(block.frequency);
      if (instruction.isSafepoint) recordReferences();
    }
    for (size_t i = end; i-- > first;) {
      const Operand& operand = function_.operands[i];
      if (operand.isUse()) {
        noteUse(i, at);
        if (operand.isFixed) hint(operand.value, block.frequency, ValueId::None, operand.reg);
      } else if (operand.role == Role::Def && !definesFirst) {
        define(i);
      }
    }
  }

  void noteUse(size_t operand, uint32_t position) {
    const ValueId id = function_.operands[operand].value;
    result_.operands[operand].nextUse = std::exchange(values_[id].nextUse, position);
    result_.operands[operand].dies = revive(id);
    values_[id].isUsed = true;
  }

  void passCall(float frequency) {
    callsAfterLife_.resize(values_.size());
    calls_ += frequency;
  }

  // Each reference is listed once in a block, and dropped once, so a safepoint costs its own map.
  void recordReferences() {
    if (result_.spareReferences < 0) return;
    for (const SetWord word : liveOut_) {
      result_.forEachIn({word.index, references_.common(word)},
                        [this](ValueId id) { seenReferences_.push_back(id); });
    }
    liveOut_.clear();
    const auto first = static_cast<uint32_t>(result_.references.size());
    for (const ValueId id : seenReferences_)
      result_.references.pushIf(live_.contains(values_[id].bit), id);
    const Span found{first, static_cast<uint32_t>(result_.references.size())};
    result_.safepointReferences.push_back(found);
    result_.spareReferences -= found.size();
    seenReferences_.clear();
    seenReferences_.append(found.of(result_.references));
  }

  const MachineFunction& function_;
  Liveness& result_;
  IdVector<ValueId, Liveness::ValueFacts>& values_;
  IdVector<ValueId, uint32_t> firstRealUses_;
  ValueSet live_;
  ValueSet floats_;
  ValueSet references_;
  PlainVector<SetWord, 128> liveOut_;  // Until its references are in the next list.
  PlainVector<ValueId, 256> seenReferences_;
  IdVector<ValueId, double> callsAfterLife_;  // Those of calls_ that come after its last use.
  double calls_ = 0;  // The frequency of those that the scan of this block has passed.
  Pressure pressure_;
};

}  // namespace

Liveness::Liveness(const MachineFunction& function)
    : operands(function.operands.size()),
      blocks(function.blocks.size()),
      spareReferences(static_cast<int64_t>(
          kMostLiveReferences + (kLiveReferencesPerInstruction * function.instructions.size()))) {
  Analysis(function, *this).run();
}

}  // namespace weir::regalloc
