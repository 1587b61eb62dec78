// Statements that compute with numbers.
#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"
#include "weir/condition.h"

namespace weir::fuzz {

Type FunctionGenerator::anyNumber() {
  if (random().percent(plan_.isAdversarial() ? 25 : 10)) {
    return plan_.isAdversarial() ? random().among({Type::F32, Type::F64}) : Type::F64;
  }
  return random().among({Type::I32, Type::I32, Type::I64});
}

Operand FunctionGenerator::literal(Type type) {
  const bool isCorner = plan_.isAdversarial() && random().percent(35);
  if (type == Type::Bool) return random().among({"true", "false"});
  if (isFloat(type)) {
    if (!isCorner) return fmt::format("{:.3f}", random().between(1, 200) / 8.0);
    return random().among({"0.0", "-0.0", "1.0", "-1.0", "2.0", "0.1", "nan", "inf", "-inf",
                           "2147483648.0", "-2147483904.0", "9.223372036854776e18", "1e-30", "0.5",
                           "-0.5", "2.5", "4294967296.0", "1.8446744073709552e19", "8388609.0"});
  }
  if (!isCorner) return fmt::to_string(random().between(plan_.isAdversarial() ? -4 : 1, 24));
  const unsigned width = type == Type::I32 ? 32 : 64;
  uint64_t bits = random().next();
  if (random().percent(80)) {
    bits = uint64_t{1} << random().among(
                              {0, 1, 5, 6, 7, 8, 15, 16, 31, 31, 32, 63, random().between(0, 63)}) %
                              width;
    bits += random().between(-1, 1);
    if (random().percent(30)) bits = 0 - bits;
  }
  return fmt::format("{:#x}", bits & (UINT64_MAX >> (64 - width)));
}

Operand FunctionGenerator::pickOrLiteral(Kind kind) {
  if (kind == kOptionalNode && random().percent(15)) return "null";
  return kind.form == Kind::Form::Scalar && random().percent(30) ? literal(kind.type) : pick(kind);
}

Operand FunctionGenerator::convertFromI64(Type type, const Operand& value) {
  switch (type) {
    case Type::I64: return out_.compute("sar", {value, fmt::to_string(random().between(1, 40))});
    case Type::I32: return out_.compute("trunc.i32", {value});
    case Type::Ptr: return out_.compute("bitcast.ptr", {value});
    case Type::Bool: return out_.compute("cmp.lt", {value, "0"});
    default: break;
  }
  // Small enough that sums do not lose their other operand.
  const Operand small = out_.compute("sar", {value, random().among({"40", "52", "58"})});
  return out_.compute(fmt::format("convert.{}", typeName(type)), {small});
}

Operand FunctionGenerator::toI64(Type type, const Operand& value) {
  switch (type) {
    case Type::I64: return value;
    case Type::I32: return out_.compute(random().among({"sext.i64", "zext.i64"}), {value});
    case Type::Bool: return out_.compute("zext.i64", {value});
    case Type::Ptr: return out_.compute("bitcast.i64", {value});
    default: break;
  }
  if (!plan_.isAdversarial()) return out_.compute("convert.i64", {value});
  // The bits of a NaN are unspecified.
  const Operand bits = type == Type::F64 ? out_.compute("bitcast.i64", {value})
                                         : toI64(Type::I32, out_.compute("bitcast.i32", {value}));
  return out_.compute("select", {out_.compute("cmp.eq", {value, value}), bits, "1"});
}

Operand FunctionGenerator::condition() {
  const int choice = random().between(0, 99);
  const char* equality = random().among({"cmp.eq", "cmp.ne"});
  if (choice < 20 && plan_.usesHeap()) {
    const Kind kind = random().among({kNode, kOptionalNode, Kind::arrayOf(anyStorage())});
    return out_.compute(equality, {pick(kind), pickOrLiteral(kind)});
  }
  if (choice < 35) {
    const Kind kind = random().among({kI32, kI64});
    const Operand mask = fmt::to_string(random().among({1, 2, 3, 8, 128, 256}));
    return out_.compute(equality, {out_.compute("and", {pick(kind), mask}), "0"});
  }
  if (choice < 45) {
    const char* logic = random().among({"and", "or", "xor", equality});
    return out_.compute(logic, {condition(), pickOrLiteral(kBool)});
  }
  if (choice < 52 && plan_.isAdversarial()) return overflowTest();
  const Kind kind = Kind::scalar(anyNumber());
  const auto last = static_cast<int>(isFloat(kind.type) ? Condition::Le : Condition::Ule);
  const std::string compare = fmt::format("cmp.{}", kConditionNames[random().between(0, last)]);
  return out_.compute(compare, {pick(kind), pickOrLiteral(kind)});
}

void FunctionGenerator::arithmetic() {
  const Kind kind = Kind::scalar(anyNumber());
  const int choice = random().between(0, 99);
  if (choice < 3) {
    define(kind, "neg", {pick(kind)});
  } else if (choice < 18 && isInteger(kind.type)) {
    const char* shift = random().among({"shl", "shr", "sar"});
    define(kind, shift,
           {pick(kind),
            random().percent(75) ? literal(Type::I32) : pick(random().among({kI32, kI64}))});
  } else {
    const char* operation = isFloat(kind.type)
                                ? random().among({"add", "sub", "mul", "div"})
                                : random().among({"add", "add", "sub", "mul", "and", "or", "xor"});
    Operands operands = {pick(kind), pickOrLiteral(kind)};
    if (random().percent(15)) std::swap(operands[0], operands[1]);
    define(kind, operation, operands);
  }
}

// Half the time the operation itself is computed too, as a back end may join the two.
Operand FunctionGenerator::overflowTest() {
  const Kind kind = random().among({kI32, kI64});
  const char* operation = random().among({"add", "sub", "mul"});
  const char* sign = random().among({"", "", "u"});
  Operands operands = {pick(kind), pickOrLiteral(kind)};
  if (random().percent(20)) std::swap(operands[0], operands[1]);
  if (random().percent(50)) absorb(kind, out_.compute(operation, operands));
  return out_.compute(fmt::format("{}{}_overflows", sign, operation), operands);
}

void FunctionGenerator::bitOperation() {
  const Kind kind = Kind::scalar(anyNumber());
  const int choice = random().between(0, 99);
  if (choice < 25) {
    const char* operation = random().among({"min", "max"});
    define(kind, operation, {pick(kind), pickOrLiteral(kind)});
  } else if (isFloat(kind.type)) {
    const char* operation = random().among({"abs", "sqrt", "floor", "ceil", "nearest"});
    define(kind, operation, {pick(kind)});
  } else if (choice < 55) {
    const char* operation = random().among({"abs", "clz", "ctz", "popcount", "bswap"});
    define(kind, operation, {pick(kind)});
  } else if (choice < 75) {
    const char* operation = random().among({"rotl", "rotr"});
    define(kind, operation,
           {pick(kind),
            random().percent(50) ? literal(Type::I32) : pick(random().among({kI32, kI64}))});
  } else if (choice < 85) {
    const char* operation = random().among({"mul_high", "umul_high"});
    define(kI64, operation, {pick(kI64), pickOrLiteral(kI64)});
  } else {
    state_.scope.push_back({overflowTest(), kBool, false});
  }
}

void FunctionGenerator::division() {
  const Kind kind = plan_.isAdversarial() ? Kind::scalar(anyNumber()) : kI32;
  Operand divisor;
  if (isFloat(kind.type)) {
    divisor = pickOrLiteral(kind);
  } else if (takesRisk()) {
    divisor = out_.compute("and", {pick(kind), "3"});
  } else if (random().percent(50)) {
    divisor = literal(kind.type);
    if (divisor == "0" || divisor == "0x0") divisor = "-1";
  } else {
    divisor = out_.compute("or", {pick(kind), random().among({"1", "1", "-3"})});
  }
  const char* operation = random().among({"div", "rem"});
  if (plan_.isAdversarial() && isInteger(kind.type) && random().percent(40)) {
    operation = random().among({"udiv", "urem"});
  }
  const Operand dividend =
      random().percent(90) ? pick(kind)
                           : fmt::format("const.{} {}", typeName(kind.type), literal(kind.type));
  define(kind, operation, {dividend, divisor});
}

// Where a test has shown that it is exact, or just fails to.
void FunctionGenerator::testedDivision() {
  const Kind kind = random().among({kI32, kI64});
  const Operand dividend = pick(kind);
  const Operand remainder = out_.compute("rem", {dividend, random().among({"2", "2", "4"})});
  when(out_.compute(random().among({"cmp.eq", "cmp.eq", "cmp.ne"}), {remainder, "0"}), [&] {
    define(kind, random().among({"div", "div", "rem"}), {dividend, random().among({"2", "4"})});
  });
}

void FunctionGenerator::conversion() {
  const Type from = anyNumber();
  const Type to = anyNumber();
  const auto convert = [&](std::string_view name, Kind source) {
    define(Kind::scalar(to), fmt::format("{}.{}", name, typeName(to)), {pick(source)});
  };
  if (from == to) {
    if (isInteger(to)) {
      convert("zext", kBool);
    } else {
      convert("bitcast", to == Type::F32 ? kI32 : kI64);
    }
  } else if (isFloat(from) || isFloat(to)) {
    const bool mayBeUnsigned = plan_.isAdversarial() && isFloat(from) != isFloat(to);
    convert(mayBeUnsigned && random().percent(40) ? "uconvert" : "convert", Kind::scalar(from));
  } else if (to == Type::I64) {
    convert(random().among({"sext", "zext"}), kI32);
  } else if (plan_.isAdversarial() && random().percent(20)) {
    const Kind pointer = Kind::scalar(Type::Ptr);
    const char* operation = random().among({"add", "sub"});
    define(pointer, operation, {pick(pointer), pickOrLiteral(kI64)});
  } else {
    convert("trunc", kI64);
  }
}

void FunctionGenerator::selection() {
  const Kind kind = anyKind();
  Operands operands = {random().percent(70) ? condition() : pick(kBool), pick(kind),
                       pickOrLiteral(kind)};
  if (random().percent(50)) std::swap(operands[1], operands[2]);
  define(kind, "select", operands);
}

}  // namespace weir::fuzz
