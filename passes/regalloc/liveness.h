#pragma once

#include <array>
#include <vector>

#include "backend/allocation.h"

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

  struct ValueFacts {
    uint32_t block = 0;         // Of its definition.
    uint32_t nextUse = kNever;  // Starts as the first use; the allocator advances it.
    float callFrequency = 0;    // Of the calls that it is live across.
    float hintFrequency = 0;
    ValueId hintPhi =
        ValueId::None;  // The phi that it feeds, or else the register it is wanted in.
    Register hintRegister = Register::None;
    RegisterClass registerClass = RegisterClass::General;
    bool staysAtHome = false;  // A constant or a resident: a register only ever has a copy.
    /// Stored where it is defined, and loaded in each block that uses it. See live_ins.cpp.
    bool isResident = false;
    bool isUsed = false;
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

  llvm::ArrayRef<ValueId> liveInto(uint32_t block) const { return blocks[block].liveIn.of(lists); }

  IdVector<ValueId, ValueFacts> values;
  std::vector<OperandFacts> operands;
  std::vector<BlockFacts> blocks;
  std::vector<Span> safepointReferences;  // Live across each safepoint, from the last to the first.
  std::vector<ValueId> lists;
  /// What is left of the limit on references. If it is negative, the analysis has stopped short.
  int64_t spareReferences;
  bool hasResidents = false;
};

}  // namespace weir::regalloc
