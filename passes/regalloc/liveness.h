#pragma once

#include <array>
#include <bit>

#include "backend/allocation.h"
#include "ir/branchless.h"
#include "passes/regalloc/value_set.h"

namespace weir::regalloc {

using backend::Allocation;
using backend::Block;
using backend::indexOf;
using backend::Instruction;
using backend::Location;
using backend::MachineFunction;
using backend::Move;
using backend::Operand;
using backend::Register;
using backend::RegisterClass;
using backend::RegisterFacts;
using backend::RegisterSet;
using backend::Role;
using backend::Span;
using backend::ValueId;

inline constexpr uint32_t kNever = UINT32_MAX;

/// A count for each register class.
struct Pressure {
  std::array<int, 2> counts{};

  int& operator[](RegisterClass kind) { return counts[static_cast<size_t>(kind)]; }
  int operator[](RegisterClass kind) const { return counts[static_cast<size_t>(kind)]; }
  void raiseTo(const Pressure& other) {
    counts = {std::max(counts[0], other.counts[0]), std::max(counts[1], other.counts[1])};
  }
};

/// Where each value is live and next used, and which register it would like. Positions are
/// instruction numbers in the final block order. Constants and residents have uses but are
/// never live.
struct Liveness {
  /// How often references may be live into a block or across a safepoint, all told. Stack maps grow
  /// likewise.
  static constexpr uint64_t kMostLiveReferences = 1U << 24;
  static constexpr uint64_t kLiveReferencesPerInstruction = 16;  // On top of that.

  explicit Liveness(const MachineFunction& function);

  // Aligned, as the parts of a copy would otherwise overlap, and stall.
  struct alignas(16) ValueFacts {
    uint32_t block = 0;  // Of its definition.
    Bit bit{};
    uint32_t nextUse = kNever;  // Starts as the first use; the allocator advances it.
    float callFrequency = 0;    // Of the calls that it is live across.
    float hintFrequency = 0;
    ValueId hintPhi =
        ValueId::None;  // The phi that it feeds, or else the register it is wanted in.
    Register hintRegister = Register::None;
    RegisterClass registerClass = RegisterClass::General;
    bool staysAtHome = false;  // A constant or a resident: a register only ever has a copy.
    /// Stored where it is defined, and loaded in each block that uses it. See live_ins.cpp.
    bool isResident : 1 = false;
    bool isReference : 1 = false;
    bool isUsed : 1 = false;
  };
  struct OperandFacts {
    uint32_t nextUse = kNever;
    bool dies = false;  // Set on one operand of the instruction after which the value is dead.
  };
  struct BlockFacts {
    Span liveIn;  // Without its phis.
    Pressure pressure;
    float callFrequency = 0;
  };

  ValueSet emptySet() const { return ValueSet(size_t{values.size()} * 2); }
  /// The values for which `isMember` holds, of those that are live into some block.
  template <typename Predicate>
  ValueSet crossingWhere(Predicate isMember) const {
    ValueSet set(crossing.size());
    for (const ValueId value : crossing) set.insertIf(isMember(value), values[value].bit);
    return set;
  }

  llvm::ArrayRef<SetWord> liveInto(uint32_t block) const {
    return blocks[block].liveIn.of(liveWords);
  }
  template <typename Visit>
  void forEachIn(SetWord word, Visit visit) const {
    const ValueId* const first = crossing.data() + (size_t{word.index} * ValueSet::kWordBits);
    for (uint64_t rest = word.bits; rest != 0; rest &= rest - 1)
      visit(first[std::countr_zero(rest)]);
  }
  template <typename Visit>
  void forEachLiveInto(uint32_t block, Visit visit) const {
    for (const SetWord word : liveInto(block)) forEachIn(word, visit);
  }
  template <typename Visit>
  void forEachLiveInto(uint32_t block, const ValueSet& among, Visit visit) const {
    for (const SetWord word : liveInto(block)) forEachIn({word.index, among.common(word)}, visit);
  }

  IdVector<ValueId, ValueFacts> values;
  PlainVector<OperandFacts> operands;
  PlainVector<BlockFacts> blocks;
  PlainVector<ValueId, 256> crossing;  // The values that are used outside their own block, by bit.
  PlainVector<SetWord, 512> liveWords;
  /// Live across each safepoint, from the last to the first.
  PlainVector<Span, 128> safepointReferences;
  PlainVector<ValueId, 256> references;
  /// What is left of the limit on references. If it is negative, the analysis has stopped short.
  int64_t spareReferences;
  bool hasResidents = false;
};

}  // namespace weir::regalloc
