// Division by multiplying with a reciprocal, after Granlund and Montgomery.
#include "passes/simplify/divide_by_constant.h"

#include <absl/numeric/int128.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/evaluate.h"

namespace weir {
namespace {

// An arithmetic shift rounds down, so a negative dividend is first raised by 2^k - 1.
NodeId divideByPowerOfTwo(Builder& builder, Op op, NodeId dividend, unsigned width, unsigned k) {
  if (k == 0) return op == Op::Div ? dividend : builder.binary(Op::And, dividend, 0);
  const NodeId bias = builder.binary(Op::Shr, builder.binary(Op::Sar, dividend, k - 1), width - k);
  const NodeId raised = builder.binary(Op::Add, dividend, bias);
  if (op == Op::Div) return builder.binary(Op::Sar, raised, k);
  return builder.binary(
      Op::Sub, builder.binary(Op::And, raised, static_cast<int64_t>(llvm::maxUIntN(k))), bias);
}

// With 2^(k-1) < d < 2^k and m = 2^(width-1+k) / d + 1, the product x * m shifted right by
// width-1+k is x / d rounded down, for every x of that width. Negative x then need one added.
NodeId divideByReciprocal(Builder& builder, NodeId dividend, unsigned width, uint64_t divisor) {
  const int k = static_cast<int>(std::bit_width(divisor));
  const int shift = static_cast<int>(width) - 1 + k;
  const auto multiplier =
      static_cast<int64_t>(absl::Uint128Low64((absl::uint128(1) << shift) / divisor) + 1);
  NodeId rounded = NodeId::None;
  if (width == 32) {
    const NodeId product =
        builder.binary(Op::Mul, builder.unary(Op::Sext, Type::I64, dividend), multiplier);
    rounded = builder.unary(Op::Trunc, Type::I32, builder.binary(Op::Sar, product, shift));
  } else {
    // The multiplier has its top bit set, so the signed product is short by x * 2^64.
    const NodeId high = builder.binary(Op::MulHigh, dividend, multiplier);
    rounded = builder.binary(Op::Sar, builder.binary(Op::Add, high, dividend), k - 1);
  }
  return builder.binary(Op::Sub, rounded, builder.binary(Op::Sar, dividend, width - 1));
}

NodeId divideUnsigned(Builder& builder, NodeId dividend, unsigned width, uint64_t divisor) {
  if (std::has_single_bit(divisor))
    return builder.binary(Op::Shr, dividend, std::countr_zero(divisor));
  if (width == 32) {  // With 64 bits of reciprocal, the error is too small to show.
    const NodeId wide = builder.unary(Op::Zext, Type::I64, dividend);
    return builder.unary(
        Op::Trunc, Type::I32,
        builder.binary(Op::UMulHigh, wide, static_cast<int64_t>((UINT64_MAX / divisor) + 1)));
  }
  // The multiplier has 65 bits. Its top one adds x, which is halved first so as not to overflow.
  const int k = static_cast<int>(std::bit_width(divisor));
  const uint64_t multiplier =
      absl::Uint128Low64((((absl::uint128(1) << k) - divisor) << 64) / divisor) + 1;
  const NodeId high = builder.binary(Op::UMulHigh, dividend, static_cast<int64_t>(multiplier));
  const NodeId half = builder.binary(Op::Shr, builder.binary(Op::Sub, dividend, high), 1);
  return builder.binary(Op::Shr, builder.binary(Op::Add, half, high), k - 1);
}

}  // namespace

NodeId divideRoundingDown(Builder& builder, Op op, NodeId dividend, int64_t divisor) {
  if (op == Op::Rem) return builder.binary(Op::And, dividend, divisor - 1);
  return builder.binary(Op::Sar, dividend, std::countr_zero(static_cast<uint64_t>(divisor)));
}

NodeId divideByConstant(Builder& builder, Op op, NodeId dividend, int64_t divisor) {
  const Type type = builder.function()[dividend].type;
  if (op == Op::UDiv || op == Op::URem) {
    const uint64_t bits = registerBits(type, divisor);
    if (op == Op::URem && std::has_single_bit(bits))
      return builder.binary(Op::And, dividend, static_cast<int64_t>(bits - 1));
    const NodeId quotient = divideUnsigned(builder, dividend, bitWidth(type), bits);
    return op == Op::UDiv
               ? quotient
               : builder.binary(Op::Sub, dividend, builder.binary(Op::Mul, quotient, divisor));
  }
  const uint64_t magnitude = divisor < 0 ? 0 - static_cast<uint64_t>(divisor) : divisor;
  const bool isPowerOfTwo = std::has_single_bit(magnitude);
  const auto k = static_cast<unsigned>(std::countr_zero(magnitude));
  if (isPowerOfTwo && op == Op::Rem)
    return divideByPowerOfTwo(builder, op, dividend, bitWidth(type), k);
  const NodeId quotient = isPowerOfTwo
                              ? divideByPowerOfTwo(builder, op, dividend, bitWidth(type), k)
                              : divideByReciprocal(builder, dividend, bitWidth(type), magnitude);
  if (op == Op::Div) return divisor < 0 ? builder.unary(Op::Neg, type, quotient) : quotient;
  return builder.binary(Op::Sub, dividend,
                        builder.binary(Op::Mul, quotient, static_cast<int64_t>(magnitude)));
}

}  // namespace weir
