#include "ir/graph/evaluate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <absl/numeric/int128.h>
#include <llvm/ADT/bit.h>
#include <llvm/Support/ErrorHandling.h>

namespace weir {
namespace {

template <typename T>
bool ordered(Condition condition, T a, T b) {
  using enum Condition;
  switch (condition) {
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt:
    case Ult: return a < b;
    case Ge:
    case Uge: return a >= b;
    case Gt:
    case Ugt: return a > b;
    case Le:
    case Ule: break;
  }
  return a <= b;
}

// NaN wins, and -0 is less than +0.
double lesser(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

// A double holds the exact result of an f32 operation closely enough to round it once more.
double floatOperation(Op op, double a, double b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::FloatDiv: return a / b;
    case Op::FloatRem: return std::fmod(a, b);
    case Op::Min: return lesser(a, b);
    case Op::Max: return -lesser(-a, -b);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Nearest: return std::nearbyint(a);
    default: llvm_unreachable("not a float operation");
  }
}

template <typename Bits>
uint64_t bitOperation(Op op, Bits bits, int count) {
  switch (op) {
    case Op::Rotl: return std::rotl(bits, count);
    case Op::Rotr: return std::rotr(bits, count);
    case Op::Clz: return std::countl_zero(bits);
    case Op::Ctz: return std::countr_zero(bits);
    case Op::Popcount: return std::popcount(bits);
    case Op::Bswap: return llvm::byteswap(bits);
    default: llvm_unreachable("not an integer operation");
  }
}

bool overflows(Op op, Type type, int64_t a, int64_t b) {
  const absl::int128 left = a;
  const absl::uint128 unsignedLeft = registerBits(type, a);
  const auto isSignedMisfit = [type](absl::int128 exact) {
    return exact != normalize(type, absl::Int128Low64(exact));
  };
  const auto isUnsignedMisfit = [type](absl::uint128 exact) {
    return (exact >> static_cast<int>(bitWidth(type))) != 0;
  };
  switch (op) {
    case Op::AddOverflows: return isSignedMisfit(left + b);
    case Op::SubOverflows: return isSignedMisfit(left - b);
    case Op::MulOverflows: return isSignedMisfit(left * b);
    case Op::UAddOverflows: return isUnsignedMisfit(unsignedLeft + registerBits(type, b));
    case Op::USubOverflows: return isUnsignedMisfit(unsignedLeft - registerBits(type, b));
    default: return isUnsignedMisfit(unsignedLeft * registerBits(type, b));
  }
}

uint64_t integerOperation(Op op, Type type, int64_t a, int64_t b) {
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  const uint64_t count = right & (bitWidth(type) - 1);
  switch (op) {
    case Op::Add: return left + right;
    case Op::Sub: return left - right;
    case Op::Mul: return left * right;
    case Op::MulHigh: return absl::Int128High64(absl::int128(a) * b);
    case Op::Neg: return 0 - left;
    case Op::Div: return b == -1 ? 0 - left : a / b;
    case Op::Rem: return b == -1 ? 0 : a % b;
    case Op::And: return left & right;
    case Op::Or: return left | right;
    case Op::Xor: return left ^ right;
    case Op::Shl: return left << count;
    case Op::Shr: return registerBits(type, a) >> count;
    case Op::Sar: return a >> count;
    case Op::UMulHigh: return absl::Uint128High64(absl::uint128(left) * right);
    case Op::UDiv: return registerBits(type, a) / registerBits(type, b);
    case Op::URem: return registerBits(type, a) % registerBits(type, b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Abs: return a < 0 ? 0 - left : left;
    default:
      return type == Type::I32
                 ? bitOperation(op, static_cast<uint32_t>(left), static_cast<int>(count))
                 : bitOperation(op, left, static_cast<int>(count));
  }
}

template <typename Integer>
Integer saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<Integer>(value);
}

/// `Narrow` and `Wide` are the integers that i32 and i64 stand for.
template <typename Narrow, typename Wide>
int64_t convert(Type from, Type to, int64_t value) {
  if (isInteger(from)) {
    const Wide whole = from == Type::I32 ? static_cast<Narrow>(value) : static_cast<Wide>(value);
    // Straight to float: going through double would round twice.
    return fromDouble(to, to == Type::F32 ? static_cast<float>(whole) : static_cast<double>(whole));
  }
  const double number = toDouble(from, value);
  if (isFloat(to)) return fromDouble(to, number);
  return normalize(to, to == Type::I32 ? saturate<Narrow>(number) : saturate<Wide>(number));
}

}  // namespace

int64_t normalize(Type storage, uint64_t bits) {
  switch (storage) {
    case Type::Bool:
    case Type::U8: return static_cast<uint8_t>(bits);
    case Type::I8: return static_cast<int8_t>(bits);
    case Type::U16: return static_cast<uint16_t>(bits);
    case Type::I16: return static_cast<int16_t>(bits);
    case Type::I32: return static_cast<int32_t>(bits);
    case Type::F32: return static_cast<uint32_t>(bits);
    default: return static_cast<int64_t>(bits);
  }
}

double toDouble(Type type, int64_t value) {
  return type == Type::F32 ? std::bit_cast<float>(static_cast<uint32_t>(value))
                           : std::bit_cast<double>(value);
}

int64_t fromDouble(Type type, double value) {
  if (type == Type::F32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return std::bit_cast<int64_t>(value);
}

bool holds(Condition condition, Type type, int64_t a, int64_t b) {
  if (isFloat(type)) return ordered(condition, toDouble(type, a), toDouble(type, b));
  if (isUnsigned(condition))
    return ordered(condition, registerBits(type, a), registerBits(type, b));
  return ordered(condition, a, b);
}

int64_t evaluate(const Node& node, Type inputType, int64_t a, int64_t b) {
  const Type type = node.type;
  switch (node.op) {
    case Op::Cmp: return holds(node.condition(), inputType, a, b) ? 1 : 0;
    case Op::GcTest: return (a & node.mask()) != 0 ? 1 : 0;
    case Op::Zext: return normalize(type, registerBits(inputType, a));
    case Op::Sext:
    case Op::Trunc:
    case Op::Bitcast: return normalize(type, a);
    case Op::Convert: return convert<int32_t, int64_t>(inputType, type, a);
    case Op::UConvert: return convert<uint32_t, uint64_t>(inputType, type, a);
    case Op::AddOverflows:
    case Op::SubOverflows:
    case Op::MulOverflows:
    case Op::UAddOverflows:
    case Op::USubOverflows:
    case Op::UMulOverflows: return overflows(node.op, inputType, a, b) ? 1 : 0;
    default: break;
  }
  if (!isFloat(type)) return normalize(type, integerOperation(node.op, type, a, b));
  if (node.op == Op::Neg) return a ^ fromDouble(type, -0.0);
  if (node.op == Op::Abs) return a & ~fromDouble(type, -0.0);
  return fromDouble(type, floatOperation(node.op, toDouble(type, a), toDouble(type, b)));
}

}  // namespace weir
