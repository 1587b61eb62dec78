// Live-in sets come from walking back from each use to the definition. That takes time in
// proportion to the sets, however irreducible the control flow.
//
// The sets themselves can grow as values times blocks. Past a budget that is linear in the size of
// the function, the values that are live through many blocks become residents, all but the most
// used: they live in a slot of their own, and need no liveness. So many would have been spilled
// anyway. A reference is never a resident, as each stack map must know whether it is live.
#include "passes/regalloc/live_ins.h"

#include <optional>

#include <llvm/ADT/STLExtras.h>

namespace weir::regalloc {
namespace {

constexpr int64_t kFreeEntries = 1 << 20;
constexpr int64_t kEntriesPerInstruction = 16;
constexpr size_t kMostEdgesOfShortLife = 64;
constexpr size_t kLongLivesKept = 16;
constexpr size_t kBatch = ValueSet::kWordBits;

/// A set of ranks that gives up its highest first.
class RankQueue {
 public:
  explicit RankQueue(size_t count)
      : words_((count / kBits) + 1), summary_((words_.size() / kBits) + 1) {}

  void addIf(bool isWanted, uint32_t rank) {
    const size_t word = rank / kBits;
    words_[word] |= static_cast<uint64_t>(isWanted) << (rank % kBits);
    summary_[word / kBits] |= static_cast<uint64_t>(isWanted) << (word % kBits);
    top_ = std::max(top_, word / kBits);
  }

  std::optional<uint32_t> take() {
    for (; summary_[top_] == 0; --top_) {
      if (top_ == 0) return std::nullopt;
    }
    const size_t word = (top_ * kBits) + highest(summary_[top_]);
    const size_t bit = highest(words_[word]);
    words_[word] ^= uint64_t{1} << bit;
    summary_[top_] ^= static_cast<uint64_t>(words_[word] == 0) << (word % kBits);
    return static_cast<uint32_t>((word * kBits) + bit);
  }

 private:
  static constexpr size_t kBits = 64;
  static size_t highest(uint64_t bits) { return kBits - 1 - std::countl_zero(bits); }

  PlainVector<uint64_t, 128> words_;
  PlainVector<uint64_t, 8> summary_;  // A bit for each word that is not 0.
  size_t top_ = 0;                    // In summary_, which is 0 after it.
};

class LiveInFinder {
 public:
  LiveInFinder(const MachineFunction& function, Liveness& result)
      : function_(function),
        result_(result),
        values_(result.values),
        latestUses_(function.values.size()),
        uses_(1),
        crossing_(result.crossing),
        words_(function.blocks.size()),
        byRank_(function.blocks.size()),
        pending_(function.blocks.size()) {
    for (uint32_t index = 0; index < function.blocks.size(); ++index)
      byRank_[function.blocks[index].rank] = index;
  }

  IdVector<ValueId, uint32_t> run() {
    IdVector<ValueId, uint32_t> firstRealUses = collectUses();
    const auto size = static_cast<int64_t>(function_.instructions.size());
    if (!floodAll(kFreeEntries + (kEntriesPerInstruction * size))) {
      chooseResidents();
      floodAll(INT64_MAX);
    }
    result_.spareReferences -= liveReferences_;
    if (result_.spareReferences >= 0) writeSets();
    return firstRealUses;
  }

 private:
  struct DistantUse {
    uint32_t block;
    uint32_t previous;
  };
  struct Words {
    uint64_t defined = 0;
    uint64_t live = 0;
  };
  struct Found {
    uint32_t block;
    uint32_t word;
    uint64_t live;
  };

  // Definitions come before their uses in the block order.
  IdVector<ValueId, uint32_t> collectUses() {
    IdVector<ValueId, uint32_t> firstRealUses(function_.values.size(), kNever);
    uses_.reserve(function_.instructions.size());
    for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
      const Block& block = function_.blocks[index];
      for (const ValueId phi : block.phis.of(function_.phis)) values_[phi].block = index;
      for (const Instruction& instruction : block.instructions.of(function_.instructions)) {
        for (const Operand& operand : function_.operandsOf(instruction)) {
          Liveness::ValueFacts& value = values_[operand.value];
          value.block = choose(operand.role == Role::Def, index, value.block);
          uint32_t& firstReal = firstRealUses[operand.value];
          firstReal = std::min(firstReal, choose(operand.isUse(), index, kNever));
          if (!allOf(operand.readsValue(), value.block != index, !value.staysAtHome)) continue;
          uint32_t& latest = latestUses_[operand.value];
          crossing_.pushIf(latest == 0, operand.value);
          uses_.push_back({index, std::exchange(latest, static_cast<uint32_t>(uses_.size()))});
        }
      }
    }
    return firstRealUses;
  }

  template <typename Visit>
  void forEachUse(ValueId value, Visit visit) const {
    for (uint32_t at = latestUses_[value]; at != 0; at = uses_[at].previous) visit(uses_[at].block);
  }

  /// Fails once the values that are no references have more entries than `budget`. Stops once the
  /// references are past their limit.
  bool floodAll(int64_t budget) {
    found_.clear();
    found_.reserve(function_.blocks.size() * std::min<size_t>((crossing_.size() / kBatch) + 1, 3) +
                   1);
    liveReferences_ = 0;
    for (uint32_t first = 0; first < crossing_.size() && liveReferences_ <= result_.spareReferences;
         first += kBatch) {
      const size_t firstFound = found_.size();
      const uint64_t references = flood(first);
      for (Found& each : llvm::drop_begin(found_, firstFound)) {
        each.live = std::exchange(words_[each.block].live, 0);
        liveReferences_ += std::popcount(each.live & references);
        budget -= std::popcount(each.live & ~references);
      }
      if (budget < 0) return false;
    }
    return true;
  }

  /// 64 values at a time, one bit each: neighbours in crossing_ tend to be live in the same blocks.
  /// Returns the bits of the references.
  uint64_t flood(uint32_t first) {
    const llvm::ArrayRef<ValueId> batch =
        llvm::ArrayRef<ValueId>(crossing_).drop_front(first).take_front(kBatch);
    const auto reach = [&](uint32_t block, uint64_t bits) {
      Words& own = words_[block];
      bits &= ~(own.defined | own.live);
      found_.pushIf(allOf(bits != 0, own.live == 0), {block, first / ValueSet::kWordBits, 0});
      pending_.addIf(bits != 0, function_.blocks[block].rank);
      own.live |= bits;
    };
    uint64_t references = 0;
    for (size_t position = 0; position < batch.size(); ++position) {
      const uint64_t bit = uint64_t{1} << position;
      references |= static_cast<uint64_t>(values_[batch[position]].isReference) << position;
      words_[values_[batch[position]].block].defined |= bit;
      forEachUse(batch[position], [&](uint32_t block) { reach(block, bit); });
    }
    // Last block first, so that most blocks are visited once, with all their bits.
    while (const std::optional<uint32_t> rank = pending_.take()) {
      const uint32_t block = byRank_[*rank];
      for (const auto edge : function_.blocks[block].predecessors.of(function_.predecessors)) {
        reach(edge.block, words_[block].live);
      }
    }
    for (const ValueId value : batch) words_[values_[value].block].defined = 0;
    return references;
  }

  void chooseResidents() {
    std::vector<ValueId> visitors(function_.blocks.size());
    std::vector<std::pair<float, ValueId>> longLived;  // With how often each is used.
    for (const ValueId value : crossing_) {
      if (function_.values[value].isReference() || hasShortLife(value, visitors)) continue;
      float& frequency = longLived.emplace_back(0, value).first;
      forEachUse(value, [&](uint32_t block) { frequency += function_.blocks[block].frequency; });
    }
    std::ranges::sort(longLived, std::greater<>());
    for (size_t i = kLongLivesKept; i < longLived.size(); ++i) {
      Liveness::ValueFacts& facts = values_[longLived[i].second];
      result_.hasResidents = facts.staysAtHome = facts.isResident = facts.isUsed = true;
    }
    const auto residents =
        std::ranges::remove_if(crossing_, [this](ValueId id) { return values_[id].isResident; });
    crossing_.resize(crossing_.size() - residents.size());
  }

  bool hasShortLife(ValueId value, std::vector<ValueId>& visitors) {
    llvm::SmallVector<uint32_t, kMostEdgesOfShortLife> pending;
    const auto reach = [&](uint32_t block) {
      if (std::exchange(visitors[block], value) != value) pending.push_back(block);
    };
    visitors[values_[value].block] = value;
    forEachUse(value, reach);
    for (size_t edges = 0; !pending.empty();) {
      const Span predecessors = function_.blocks[pending.pop_back_val()].predecessors;
      edges += predecessors.size();
      if (edges > kMostEdgesOfShortLife) return false;
      for (const auto edge : predecessors.of(function_.predecessors)) reach(edge.block);
    }
    return true;
  }

  void writeSets() {
    for (uint32_t bit = 0; bit < crossing_.size(); ++bit)
      values_[crossing_[bit]].bit = static_cast<Bit>(bit);
    for (const Found& each : found_) ++result_.blocks[each.block].liveIn.end;
    uint32_t total = 0;
    for (Liveness::BlockFacts& block : result_.blocks) {
      const uint32_t count = std::exchange(block.liveIn, {total, total}).end;
      total += count;
    }
    result_.liveWords.resize(total);
    for (const Found& each : found_)
      result_.liveWords[result_.blocks[each.block].liveIn.end++] = {each.word, each.live};
  }

  const MachineFunction& function_;
  Liveness& result_;
  IdVector<ValueId, Liveness::ValueFacts>& values_;
  IdVector<ValueId, uint32_t> latestUses_;
  PlainVector<DistantUse> uses_;
  decltype(Liveness::crossing)& crossing_;
  PlainVector<Words> words_;
  PlainVector<Found> found_;
  PlainVector<uint32_t> byRank_;
  RankQueue pending_;
  int64_t liveReferences_ = 0;
};

}  // namespace

IdVector<ValueId, uint32_t> findLiveIns(const MachineFunction& function, Liveness& liveness) {
  return LiveInFinder(function, liveness).run();
}

}  // namespace weir::regalloc
