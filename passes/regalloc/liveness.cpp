// Live-in lists come from walking back from each use to the definition. That
// takes time in proportion to the lists, however irreducible the control flow. One backward scan
// of each block then finds the rest.
#include "passes/regalloc/liveness.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::regalloc {
namespace {

class Analysis {
 public:
  Analysis(const MachineFunction& function, Liveness& result)
      : function_(function),
        result_(result),
        values_(result.values),
        marks_(function.values.size()),
        firstRealUses_(function.values.size(), kNever) {}

  void run() {
    for (const ValueId id : IdRange<ValueId>(1, values_.size())) {
      values_[id].registerClass = function_.values[id].registerClass();
      values_[id].isConstant = function_.values[id].isConstant();
    }
    if (function_.blocks.size() > 1) findLiveIns();
    for (auto block = static_cast<uint32_t>(function_.blocks.size()); block-- > 0;) scan(block);
  }

 private:
  struct DistantUse {
    uint32_t block;
    uint32_t next;
  };

  void findLiveIns() {
    // Definitions come before their uses in the block order. marks_ heads each value's uses.
    std::vector<DistantUse> uses(1);
    std::vector<ValueId> crossing;
    uses.reserve(function_.instructions.size());
    for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
      const Block& block = function_.blocks[index];
      for (const ValueId phi : block.phis.of(function_.phis)) values_[phi].block = index;
      for (const Instruction& instruction : block.instructions.of(function_.instructions)) {
        for (const Operand& operand : function_.operandsOf(instruction)) {
          Liveness::ValueFacts& value = values_[operand.value];
          if (operand.role == Role::Def) value.block = index;
          if (operand.isUse())
            firstRealUses_[operand.value] = std::min(firstRealUses_[operand.value], index);
          if (!operand.readsValue() || value.block == index || value.isConstant) continue;
          uint32_t& head = marks_[operand.value];
          if (head == 0) crossing.push_back(operand.value);
          uses.push_back({index, std::exchange(head, static_cast<uint32_t>(uses.size()))});
        }
      }
    }

    floodUpwards(crossing, uses);
  }

  // 64 values at a time, one bit each. Neighbours in `crossing` tend to be live in the same blocks.
  void floodUpwards(llvm::ArrayRef<ValueId> crossing, const std::vector<DistantUse>& uses) {
    constexpr size_t kBatch = 64;
    struct Words {
      uint64_t defined = 0;
      uint64_t live = 0;
      bool isPending = false;
    };
    struct Found {
      uint32_t block;
      uint32_t firstValue;
      uint64_t live;
    };
    std::vector<Words> words(function_.blocks.size());
    std::vector<Found> found;
    found.reserve(function_.blocks.size() * 4);
    std::vector<uint32_t> pending;
    for (uint32_t first = 0; first < crossing.size(); first += kBatch) {
      const llvm::ArrayRef<ValueId> batch = crossing.drop_front(first).take_front(kBatch);
      const size_t firstFound = found.size();
      const auto reach = [&](uint32_t block, uint64_t bits) {
        Words& own = words[block];
        bits &= ~(own.defined | own.live);
        if (bits == 0) return;
        if (own.live == 0) found.push_back({block, first, 0});
        own.live |= bits;
        if (!std::exchange(own.isPending, true)) pending.push_back(block);
      };
      for (size_t bit = 0; bit < batch.size(); ++bit) {
        words[values_[batch[bit]].block].defined |= uint64_t{1} << bit;
        for (uint32_t at = std::exchange(marks_[batch[bit]], 0); at != 0; at = uses[at].next) {
          reach(uses[at].block, uint64_t{1} << bit);
        }
      }
      // Last block first, so that most blocks are visited once, with all their bits.
      std::ranges::sort(pending, {},
                        [this](uint32_t block) { return function_.blocks[block].rank; });
      while (!pending.empty()) {
        const uint32_t block = pending.back();
        pending.pop_back();
        words[block].isPending = false;
        for (const auto edge : function_.blocks[block].predecessors.of(function_.predecessors)) {
          reach(edge.block, words[block].live);
        }
      }
      for (Found& each : llvm::drop_begin(found, firstFound)) {
        each.live = std::exchange(words[each.block].live, 0);
        result_.blocks[each.block].liveIn.end += std::popcount(each.live);
      }
      for (const ValueId value : batch) words[values_[value].block].defined = 0;
    }

    uint32_t total = 0;
    for (Liveness::BlockFacts& block : result_.blocks) {
      const uint32_t count = std::exchange(block.liveIn, {total, total}).end;
      total += count;
    }
    result_.lists.reserve(total + (total / 4));
    result_.lists.resize(total);
    for (const Found& each : found) {
      uint32_t& end = result_.blocks[each.block].liveIn.end;
      for (uint64_t rest = each.live; rest != 0; rest &= rest - 1) {
        result_.lists[end++] = crossing[each.firstValue + std::countr_zero(rest)];
      }
    }
  }

  // live_ is a sparse set: marks_ holds each member's position in it, from 1.
  bool insert(ValueId value) {
    if (marks_[value] != 0) return false;
    live_.push_back(value);
    marks_[value] = static_cast<uint32_t>(live_.size());
    ++pressure_[values_[value].registerClass];
    return true;
  }
  bool erase(ValueId value) {
    const uint32_t position = marks_[value];
    if (position == 0) return false;
    marks_[live_.back()] = position;
    live_[position - 1] = live_.back();
    live_.pop_back();
    marks_[value] = 0;
    --pressure_[values_[value].registerClass];
    return true;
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
    for (const ValueId value : live_) marks_[value] = 0;
    live_.clear();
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
    if (instruction.isCall && !block.isCold) {
      result_.blocks[blockIndex].callFrequency += block.frequency;
      for (const ValueId value : live_) values_[value].callFrequency += block.frequency;
    }
    if (instruction.isSafepoint) recordReferences();
    for (uint32_t i = end; i-- > first;) {
      const Operand& operand = function_.operands[i];
      if (!operand.readsValue()) continue;
      Liveness::ValueFacts& value = values_[operand.value];
      // Edges make the constants they pass, so those need no register beforehand.
      if (value.isConstant && operand.role == Role::Argument) continue;
      const uint32_t needed = operand.role == Role::Argument
                                  ? std::min(value.nextUse, whenPhiIsNeeded(blockIndex, i, at))
                                  : at;
      result_.operands[i] = {std::exchange(value.nextUse, needed),
                             !value.isConstant && insert(operand.value)};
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
    const auto first = static_cast<uint32_t>(result_.lists.size());
    for (const ValueId value : live_) {
      if (function_.values[value].isReference()) result_.lists.push_back(value);
    }
    result_.safepointReferences.push_back({first, static_cast<uint32_t>(result_.lists.size())});
  }

  const MachineFunction& function_;
  Liveness& result_;
  IdVector<ValueId, Liveness::ValueFacts>& values_;
  IdVector<ValueId, uint32_t> marks_;
  IdVector<ValueId, uint32_t> firstRealUses_;  // A block; being passed to a phi does not count.
  llvm::SmallVector<ValueId, 32> live_;
  Pressure pressure_;
};

}  // namespace

Liveness::Liveness(const MachineFunction& function)
    : values(function.values.size()),
      operands(function.operands.size()),
      blocks(function.blocks.size()) {
  Analysis(function, *this).run();
}

}  // namespace weir::regalloc
