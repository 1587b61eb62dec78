#include "tests/fuzz/generator/function_writer.h"

#include <fmt/format.h>

namespace weir::fuzz {

std::string applied(std::string_view name, const Operands& arguments) {
  return fmt::format("{}({})", name, fmt::join(arguments, ", "));
}

std::string arrowTo(const std::optional<Kind>& result) {
  return result ? fmt::format(" -> {}", typeName(result->valueType())) : "";
}

void FunctionWriter::open(std::string_view header) {
  text_ = fmt::format("\nfunc {} {{\nentry:\n", header);
}

std::string FunctionWriter::close() { return text_ + "}\n"; }

std::string FunctionWriter::newLabel(std::string_view stem) {
  return fmt::format("{}{}", stem, nameCount_++);
}

Operand FunctionWriter::newValue() { return newLabel("%v"); }

Operands FunctionWriter::begin(std::string_view label, const std::vector<Type>& parameters) {
  Operands values;
  Operands declarations;
  for (const Type type : parameters) {
    values.push_back(newValue());
    declarations.push_back(fmt::format("{}: {}", values.back(), typeName(type)));
  }
  text_ += parameters.empty() ? std::string(label) : applied(label, declarations);
  text_ += ":\n";
  return values;
}

void FunctionWriter::emit(std::string_view instruction, const Operands& operands) {
  fmt::format_to(std::back_inserter(text_), "  {}{}{}\n", instruction, operands.empty() ? "" : " ",
                 fmt::join(operands, ", "));
  ++instructionCount_;
}

Operand FunctionWriter::compute(std::string_view instruction, const Operands& operands) {
  Operand value = newValue();
  emit(fmt::format("{} = {}", value, instruction), operands);
  return value;
}

}  // namespace weir::fuzz
