// The meaning of the arithmetic opcodes, for the folder and the interpreter alike.
//
// A value is an int64_t: an i32 sign-extended, a bool as 0 or 1, a float as its bit pattern.
#pragma once

#include <cstdint>

#include "ir/graph/node.h"

namespace weir {

/// Brings the low bits of `bits` into the form above, as a load of `storage` would.
int64_t normalize(Type storage, uint64_t bits);

/// A value as registers and the host hold it: an i32 is zero-extended.
constexpr uint64_t registerBits(Type type, int64_t value) {
  return type == Type::I32 ? static_cast<uint32_t>(value) : static_cast<uint64_t>(value);
}

constexpr unsigned bitWidth(Type type) { return type == Type::I32 ? 32 : 64; }

double toDouble(Type type, int64_t value);
int64_t fromDouble(Type type, double value);

bool holds(Condition condition, Type type, int64_t a, int64_t b);

/// The result of an arithmetic, comparing or converting node whose first input has `inputType`.
/// An integer divisor is not zero.
int64_t evaluate(const Node& node, Type inputType, int64_t a, int64_t b);

}  // namespace weir
