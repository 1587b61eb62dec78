#include "ir/text/literal.h"

#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "ir/graph/evaluate.h"

namespace weir {
namespace {

// Any NaN but the usual one is written with its bits, so that printing loses nothing.
constexpr std::string_view kNanWithBits = "nan.";

template <typename Number, typename... Base>
std::errc readWhole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return end == text.end() ? error : std::errc::invalid_argument;
}

// Both the signed and the unsigned range are accepted, as hash constants are written either way.
std::errc readInteger(std::string_view text, unsigned width, uint64_t& bits) {
  const bool isNegative = text.starts_with('-');
  if (isNegative) text.remove_prefix(1);
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  const std::errc error = readWhole(text.substr(isHex ? 2 : 0), bits, isHex ? 16 : 10);
  if (error != std::errc{}) return error;
  const uint64_t most = isNegative ? uint64_t{1} << (width - 1) : UINT64_MAX >> (64 - width);
  if (bits > most) return std::errc::result_out_of_range;
  if (isNegative) bits = 0 - bits;
  return {};
}

template <typename Float>
std::errc readFloat(Type type, std::string_view text, uint64_t& bits) {
  if (text.starts_with(kNanWithBits)) {
    const std::errc error = readInteger(text.substr(kNanWithBits.size()), sizeof(Float) * 8, bits);
    return std::isnan(toDouble(type, static_cast<int64_t>(bits))) ? error
                                                                  : std::errc::invalid_argument;
  }
  Float number = 0;
  const std::errc error = readWhole(text, number);
  bits = fromDouble(type, number);
  return error;
}

std::errc read(Type type, std::string_view text, uint64_t& bits) {
  if (type == Type::F32) return readFloat<float>(type, text, bits);
  if (type == Type::F64) return readFloat<double>(type, text, bits);
  if (text == "null" && (isReference(type) || type == Type::Ptr)) return {};
  if (isInteger(type) || type == Type::Ptr) return readInteger(text, bitWidth(type), bits);
  bits = text == "true" ? 1 : 0;
  const bool isBool = type == Type::Bool && (text == "true" || text == "false");
  return isBool ? std::errc{} : std::errc::invalid_argument;
}

}  // namespace

absl::StatusOr<int64_t> parseLiteral(Type type, std::string_view text) {
  uint64_t bits = 0;
  const std::errc error = read(type, text, bits);
  if (error == std::errc{}) return normalize(type, bits);
  return absl::InvalidArgumentError(fmt::format(
      "'{}' {} {}", text,
      error == std::errc::result_out_of_range ? "does not fit in" : "is not a literal of type",
      typeName(type)));
}

std::string formatLiteral(Type type, int64_t value) {
  if (type == Type::Bool) return value != 0 ? "true" : "false";
  if (isInteger(type)) return fmt::to_string(value);
  const auto bits = static_cast<uint64_t>(value);
  if (!isFloat(type)) return value == 0 ? "null" : fmt::format("{:#x}", bits);
  const double number = toDouble(type, value);
  if (std::isnan(number) && value != fromDouble(type, std::numeric_limits<double>::quiet_NaN())) {
    return fmt::format("{}{:#x}", kNanWithBits, bits);
  }
  std::string text =
      type == Type::F32 ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

}  // namespace weir
