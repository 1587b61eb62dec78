#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/types.h"

namespace weir {

enum class Op : uint8_t {
#define WEIR_OP(name, ...) name,
#include "weir/opcodes.def"
};

/// What follows the opcode's spelling, after a dot.
enum class Suffix : uint8_t { None, Result, Storage, Condition, Barrier };

/// What an instruction names besides its operands. It is kept in Node::immediate.
enum class Subject : uint8_t { None, Struct, Field, Callee, Symbol, Entry, Mask, Address };

struct OpInfo {
  using Effects = uint16_t;
  static constexpr Effects kPure = 0;
  static constexpr Effects kCommutative = 1U << 0;
  static constexpr Effects kPinned = 1U << 1;    // Has control and effect edges.
  static constexpr Effects kRequired = 1U << 2;  // Stays when its result is unused.
  static constexpr Effects kReads = 1U << 3;
  static constexpr Effects kWritesMemory = 1U << 4;
  static constexpr Effects kSafepoint = 1U << 5;
  static constexpr Effects kChecked = 1U << 6;  // Traps on a bad operand unless marked unchecked.
  static constexpr Effects kHeapSlot = 1U << 7;
  static constexpr Effects kIndexed = 1U << 8;
  static constexpr Effects kOnlyTraps = 1U << 9;
  static constexpr Effects kEndsRegion = 1U << 10;
  static constexpr Effects kRunsOtherCode = 1U << 11;

  static constexpr Effects kWrites = kWritesMemory | kRequired;
  static constexpr Effects kAtomic = kReads | kWrites;
  static constexpr Effects kAccess = kPinned | kChecked | kHeapSlot;
  static constexpr Effects kElementAccess = kAccess | kIndexed;
  static constexpr Effects kCheck = kPinned | kRequired | kOnlyTraps;
  static constexpr Effects kCall = kPinned | kReads | kWrites | kSafepoint | kRunsOtherCode;
  static constexpr Effects kTerminator = kPinned | kRequired | kEndsRegion;

  static constexpr TypeSet kAddable = kNumbers | TypeSet{Type::Ptr};
  static constexpr TypeSet kLogical = kIntegers | TypeSet{Type::Bool};
  static constexpr TypeSet kExtendable{Type::Bool, Type::I32};
  static constexpr TypeSet kAtomicTypes = kIntegers | TypeSet{Type::Ptr, Type::Ref};
  static constexpr TypeSet kRawAtomicTypes = kIntegers | TypeSet{Type::Ptr, Type::Narrow};
  static constexpr TypeSet kRawTypes = kValueTypes | kSmallIntegers;
  static constexpr TypeSet kResultTypes = kValueTypes | TypeSet{Type::Void};

  std::string_view name;
  Suffix suffix;
  Subject subject;
  std::string_view operands;
  char result;
  TypeSet generic;
  TypeSet suffixTypes;
  Effects effects;

  static constexpr auto table() {
    return std::array{
#define WEIR_OP(op, name, suffix, subject, ...) \
  OpInfo{name, Suffix::suffix, Subject::subject, __VA_ARGS__},
#include "weir/opcodes.def"
    };
  }
};

inline constexpr auto kOpTable = OpInfo::table();

constexpr const OpInfo& infoOf(Op op) { return kOpTable[static_cast<size_t>(op)]; }
constexpr bool hasEffect(Op op, OpInfo::Effects effects) {
  return (infoOf(op).effects & effects) != 0;
}
constexpr bool isPinned(Op op) { return hasEffect(op, OpInfo::kPinned); }
constexpr bool isCommutative(Op op) { return hasEffect(op, OpInfo::kCommutative); }
constexpr bool isTerminator(Op op) { return hasEffect(op, OpInfo::kEndsRegion); }
constexpr bool isCheck(Op op) { return hasEffect(op, OpInfo::kOnlyTraps); }
constexpr bool readsMemory(Op op) { return hasEffect(op, OpInfo::kReads); }
constexpr bool writesMemory(Op op) { return hasEffect(op, OpInfo::kWritesMemory); }
/// Whether the opcode hands control to code that may do anything: a call or a side exit.
constexpr bool isCall(Op op) { return hasEffect(op, OpInfo::kRunsOtherCode); }
constexpr bool isMultiway(Op op) { return op == Op::Switch || op == Op::JumpTable; }
/// Whether the opcode is a terminator with no edge.
constexpr bool leavesFunction(Op op) {
  return op == Op::Return || op == Op::Exit || op == Op::Throw || op == Op::Unreachable;
}
/// Whether the opcode reads what never changes in an object, and so needs no barrier.
constexpr bool readsHeader(Op op) { return op == Op::Length || op == Op::TagOf; }
constexpr bool isGlobalAccess(Op op) { return op == Op::LoadGlobal || op == Op::StoreGlobal; }
constexpr bool isDivision(Op op) { return op >= Op::Div && op <= Op::URem; }
constexpr bool isAtomicUpdate(Op op) { return op >= Op::FetchAdd && op <= Op::FetchXorRaw; }
/// What an atomic update does to the old value and its operand.
constexpr Op updateOf(Op op) {
  constexpr std::array kUpdates = {Op::Add, Op::And, Op::Or, Op::Xor};
  return kUpdates[(static_cast<size_t>(op) - static_cast<size_t>(Op::FetchAdd)) % kUpdates.size()];
}
/// Whether the opcode accesses one field or one element.
constexpr bool isAccess(Op op) { return hasEffect(op, OpInfo::kHeapSlot); }
constexpr bool isElementAccess(Op op) { return hasEffect(op, OpInfo::kIndexed); }
/// Whether the opcode is the part of a fill or a copy that one set of barriers covers.
constexpr bool isChunk(Op op) { return op == Op::FillChunk || op == Op::CopyChunk; }
constexpr bool isFillOrCopy(Op op) { return op == Op::Fill || op == Op::Copy; }
constexpr bool isRawAccess(Op op) { return infoOf(op).subject == Subject::Address; }
/// Whether the value is at hand everywhere, and so has no place in a schedule.
constexpr bool isUbiquitous(Op op) { return op == Op::Const || op == Op::Thread; }

}  // namespace weir
