#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "weir/opcodes.h"
#include "weir/runtime_interface.h"

namespace weir {

/// A comparison with NaN is false, except for Ne.
enum class Condition : uint8_t { Eq, Ne, Lt, Ge, Gt, Le, Ult, Uge, Ugt, Ule };
inline constexpr std::array<std::string_view, 10> kConditionNames = {
    "eq", "ne", "lt", "ge", "gt", "le", "ult", "uge", "ugt", "ule"};

constexpr bool isEquality(Condition condition) { return condition <= Condition::Ne; }
constexpr bool isUnsigned(Condition condition) { return condition >= Condition::Ult; }

/// The opposite outcome. Not valid for ordering floats.
constexpr Condition negated(Condition condition) {
  return static_cast<Condition>(static_cast<unsigned>(condition) ^ 1U);
}

/// The same outcome with the operands exchanged.
constexpr Condition mirrored(Condition condition) {
  using enum Condition;
  constexpr std::array kMirror = {Eq, Ne, Gt, Le, Lt, Ge, Ugt, Ule, Ult, Uge};
  return kMirror[static_cast<size_t>(condition)];
}

/// A check passes when its operands meet the condition; a missing second operand is zero.
struct CheckRule {
  Condition passes;
  TrapKind trap;
};

constexpr CheckRule ruleOf(Op check) {
  switch (check) {
    case Op::CheckNull: return {Condition::Ne, TrapKind::Null};
    case Op::CheckBounds: return {Condition::Ult, TrapKind::Bounds};
    case Op::CheckRange: return {Condition::Ule, TrapKind::Bounds};
    case Op::CheckDivisor: return {Condition::Ne, TrapKind::Divide};
    default: return {Condition::Ne, TrapKind::OutOfMemory};
  }
}

}  // namespace weir
