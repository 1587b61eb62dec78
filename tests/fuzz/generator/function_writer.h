#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/types.h"

namespace weir::fuzz {

/// A type that also says what a reference points to, since the IR takes that on trust.
struct Kind {
  enum class Form : uint8_t { Scalar, Node, OptionalNode, Array };

  static constexpr Kind scalar(Type type) { return {Form::Scalar, type}; }
  /// Never null, and at least kLeastLength long.
  static constexpr Kind arrayOf(Type element) { return {Form::Array, element}; }

  Type valueType() const { return form == Form::Scalar ? type : Type::Ref; }
  bool operator==(const Kind&) const = default;

  Form form;
  Type type;
};

inline constexpr int kLeastLength = 8;
inline constexpr int kLeafTag = 0x77;
/// The first of two tags for arrays of this element, besides the usual one.
constexpr int ownTagOf(Type element) { return 0x100 + (2 * static_cast<int>(element)); }
inline constexpr Kind kBool = Kind::scalar(Type::Bool);
inline constexpr Kind kI32 = Kind::scalar(Type::I32);
inline constexpr Kind kI64 = Kind::scalar(Type::I64);
inline constexpr Kind kNode{Kind::Form::Node, Type::Ref};
inline constexpr Kind kOptionalNode{Kind::Form::OptionalNode, Type::Ref};

/// A value's name, or a literal.
using Operand = std::string;
/// Written as braced lists, whose order of evaluation is the same with every compiler.
using Operands = std::vector<Operand>;

/// "name(a, b)"
std::string applied(std::string_view name, const Operands& arguments);

/// " -> T", or nothing.
std::string arrowTo(const std::optional<Kind>& result);

/// Writes the text of one function.
class FunctionWriter {
 public:
  /// `header` is what stands between `func` and the brace.
  void open(std::string_view header);
  std::string close();

  std::string newLabel(std::string_view stem);
  Operand newValue();
  /// Starts a block, and returns its parameters.
  Operands begin(std::string_view label, const std::vector<Type>& parameters = {});

  void emit(std::string_view instruction, const Operands& operands = {});
  Operand compute(std::string_view instruction, const Operands& operands = {});

  int instructionCount() const { return instructionCount_; }

 private:
  std::string text_;
  int nameCount_ = 0;
  int instructionCount_ = 0;
};

}  // namespace weir::fuzz
