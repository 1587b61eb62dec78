#include "passes/regalloc/spills.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include <llvm/ADT/STLExtras.h>

namespace weir::regalloc {
namespace {

class SpillPlacer {
 public:
  SpillPlacer(const MachineFunction& function, const Liveness& liveness, const SharedSlots& slots,
              Allocation& allocation, llvm::function_ref<Register(ValueId)> registerOfPhi)
      : function_(function),
        liveness_(liveness),
        slots_(slots),
        allocation_(allocation),
        registerOfPhi_(registerOfPhi),
        spills_(function.values.size()),
        storesEarly_(function.blocks.size()) {}

  void run() {
    weighStores();
    if (liveness_.hasResidents) houseResidents();
    if (chooseEarlyStores()) moveStoresToDefinitions();
    measureLifetimes();
    assignSlots();
  }

 private:
  struct Spill {
    float storeFrequency = 0;
    uint32_t start = kNever;
    uint32_t end = 0;
    bool ownsSlot = false;
    bool isStoredEarly = false;
  };

  void weighStores() {
    const auto weigh = [this](llvm::ArrayRef<Move> moves, float frequency) {
      for (const Move& move : moves) {
        if (move.to.isRegister()) continue;
        const ValueId owner = slots_.ownerOf(move.to.home);
        if (!std::exchange(spills_[owner].ownsSlot, true)) owners_.push_back(owner);
        spills_[move.to.home].storeFrequency += frequency;
      }
    };
    for (const Block& block : function_.blocks) {
      const Span own{allocation_.firstMove[block.instructions.first],
                     allocation_.firstMove[block.instructions.end]};
      weigh(own.of(allocation_.moves), block.frequency);
      for (const uint32_t edge : block.successors.indices()) {
        weigh(allocation_.movesOnEdge(edge), function_.successors[edge].frequency);
      }
    }
  }

  // Where a resident is live is not known, so it has its slot throughout.
  void houseResidents() {
    for (const ValueId value : IdRange<ValueId>(1, spills_.size())) {
      if (!liveness_.values[value].isResident) continue;
      if (!spills_[value].ownsSlot) owners_.push_back(value);
      spills_[value] = {.storeFrequency = INFINITY, .start = 0, .end = kNever, .ownsSlot = true};
    }
  }

  bool chooseEarlyStores() {
    for (const ValueId phi : function_.phis) {
      if (registerOfPhi_(phi) == Register::None) spills_[phi].storeFrequency = 0;
    }
    bool any = false;
    for (const ValueId value : IdRange<ValueId>(1, spills_.size())) {
      const uint32_t home = liveness_.values[value].block;
      if (spills_[value].storeFrequency > function_.blocks[home].frequency)
        any = storesEarly_[home] = spills_[value].isStoredEarly = true;
    }
    return any;
  }

  void moveStoresToDefinitions() {
    PlainVector<Move> moves;
    moves.reserve(allocation_.moves.size() + owners_.size());
    const auto size = [&] { return static_cast<uint32_t>(moves.size()); };
    const auto keep = [&](llvm::ArrayRef<Move> old) {
      for (const Move& move : old) {
        moves.pushIf(!spills_[move.to.home].isStoredEarly, move);
      }
    };
    const auto store = [&](ValueId value, Register reg) {
      if (spills_[value].isStoredEarly)
        moves.push_back({Location::in(reg), Location::homeOf(value)});
    };
    for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
      const Block& block = function_.blocks[index];
      for (uint32_t at = block.instructions.first; at < block.instructions.end; ++at) {
        const llvm::ArrayRef<Move> old = allocation_.movesBefore(at);
        allocation_.firstMove[at] = size();
        if (storesEarly_[index] && at == block.instructions.first) {
          for (const ValueId phi : block.phis.of(function_.phis)) store(phi, registerOfPhi_(phi));
        } else if (storesEarly_[index]) {
          for (const Operand& operand : function_.operandsOf(function_.instructions[at - 1])) {
            if (operand.role == Role::Def) store(operand.value, operand.reg);
          }
        }
        keep(old);
      }
    }
    allocation_.firstMove.back() = size();
    for (Span& edge : allocation_.edgeMoves) {
      const uint32_t first = size();
      keep(edge.of(allocation_.moves));
      edge = {first, size()};
    }
    allocation_.moves = std::move(moves);
    for (backend::Root& root : allocation_.roots)
      root.isInSlot |= spills_[root.value].isStoredEarly;
  }

  // Lifetimes are intervals in reverse postorder: in the final order, any value that is live into
  // cold code would seem to last until the end.
  void measureLifetimes() {
    PlainVector<uint32_t> byRank(function_.blocks.size());
    PlainVector<uint32_t> starts(function_.blocks.size() + 1);
    for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
      const Block& block = function_.blocks[index];
      byRank[block.rank] = index;
      starts[block.rank + 1] = block.instructions.size();
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Block& block : function_.blocks) coverOwnValues(block, starts);

    // Of the edges that a value crosses, only the first and the last matter.
    const ValueSet spilled = liveness_.crossingWhere(
        [this](ValueId value) { return spills_[slots_.ownerOf(value)].ownsSlot; });
    ValueSet unseen = spilled;
    const auto coverLiveInto = [&](uint32_t block, uint32_t position) {
      liveness_.forEachLiveInto(block, unseen, [&](ValueId value) {
        unseen.erase(liveness_.values[value].bit);
        cover(value, position);
      });
    };
    const auto coverLiveOut = [&](uint32_t rank) {
      for (const auto& edge : function_.successorsOf(function_.blocks[byRank[rank]]))
        coverLiveInto(edge.block, starts[rank + 1] - 1);
    };
    // Each block comes after one of its predecessors, so no life begins at a block's start.
    for (uint32_t rank = 0; rank < byRank.size(); ++rank) coverLiveOut(rank);
    unseen = spilled;
    for (auto rank = static_cast<uint32_t>(byRank.size()); rank-- > 0;) {
      coverLiveOut(rank);
      coverLiveInto(byRank[rank], starts[rank]);
    }
  }

  void coverOwnValues(const Block& block, llvm::ArrayRef<uint32_t> starts) {
    uint32_t position = starts[block.rank];
    if (block.phis.size() != 0) {
      uint32_t earliest = position;
      uint32_t latest = position;
      for (const backend::Predecessor edge : block.predecessors.of(function_.predecessors)) {
        const uint32_t edgePosition = starts[function_.blocks[edge.block].rank + 1] - 1;
        earliest = std::min(earliest, edgePosition);
        latest = std::max(latest, edgePosition);
      }
      for (const ValueId phi : block.phis.of(function_.phis)) {
        cover(phi, earliest);
        cover(phi, latest);
      }
    }
    for (const Instruction& instruction : block.instructions.of(function_.instructions)) {
      for (const Operand& operand : function_.operandsOf(instruction))
        cover(operand.value, position);
      ++position;
    }
  }

  void cover(ValueId value, uint32_t position) {
    Spill& spill = spills_[slots_.ownerOf(value)];
    spill.start = std::min(spill.start, position);
    spill.end = std::max(spill.end, position);
  }

  void assignSlots() {
    std::ranges::stable_sort(owners_, {}, [this](ValueId value) { return spills_[value].start; });
    allocation_.slots = IdVector<ValueId, uint32_t>(function_.values.size(), Allocation::kNoSlot);
    using Tenancy = std::pair<uint32_t, uint32_t>;  // Its end, and the slot.
    std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> tenancies;
    for (const ValueId value : owners_) {
      uint32_t& slot = allocation_.slots[value];
      if (!tenancies.empty() && tenancies.top().first < spills_[value].start) {
        slot = tenancies.top().second;
        tenancies.pop();
      } else {
        slot = allocation_.slotCount++;
      }
      tenancies.emplace(spills_[value].end, slot);
    }
    for (const ValueId value : IdRange<ValueId>(1, spills_.size())) {
      allocation_.slots[value] = allocation_.slots[slots_.ownerOf(value)];
    }
  }

  const MachineFunction& function_;
  const Liveness& liveness_;
  const SharedSlots& slots_;
  Allocation& allocation_;
  llvm::function_ref<Register(ValueId)> registerOfPhi_;
  IdVector<ValueId, Spill> spills_;
  PlainVector<ValueId, 256> owners_;
  PlainVector<bool, 256> storesEarly_;  // By block.
};

}  // namespace

void placeSpills(const MachineFunction& function, const Liveness& liveness,
                 const SharedSlots& slots, Allocation& allocation,
                 llvm::function_ref<Register(ValueId)> registerOfPhi) {
  if (!liveness.hasResidents &&
      llvm::all_of(allocation.moves, [](const Move& move) { return move.to.isRegister(); }))
    return;
  SpillPlacer(function, liveness, slots, allocation, registerOfPhi).run();
}

}  // namespace weir::regalloc
