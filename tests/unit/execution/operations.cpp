#include "tests/unit/execution/operations.h"

#include <map>

#include <absl/strings/substitute.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "ir/graph/evaluate.h"
#include "ir/text/literal.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

Strings edgeValues(const std::string& type) {
  if (type == "bool") return {"false", "true"};
  if (type == "i32") {
    return {"0", "1",  "-1", "2",   "3",          "-4",        "7",
            "9", "31", "32", "255", "0x7fffffff", "0x80000000"};
  }
  if (type == "i64") {
    return {"0",
            "1",
            "-1",
            "2",
            "5",
            "-8",
            "63",
            "64",
            "0x7fffffff",
            "0x80000000",
            "-2147483648",
            "0xffffffff",
            "0x100000000",
            "0x7fffffffffffffff",
            "0x8000000000000000"};
  }
  return {"0.0",
          "-0.0",
          "1.0",
          "-1.0",
          "2.0",
          "-2.5",
          "0.1",
          "-0.5",
          "1.5",
          "0.75",
          "4503599627370497.0",
          "1e-40",
          "3e38",
          "inf",
          "-inf",
          "nan",
          "2147483648.0",
          "-9223372036854775808.0"};
}

std::vector<Strings> edgeOperands(const Strings& types) {
  std::vector<Strings> lists = {{}};
  for (const std::string& type : types) {
    for (const Strings& shorter : std::exchange(lists, {})) {
      for (const std::string& value : edgeValues(type))
        lists.emplace_back(shorter).push_back(value);
    }
  }
  return lists;
}

Type typeNamed(const std::string& name) {
  static const std::map<std::string, Type> kTypes = {{"bool", Type::Bool},
                                                     {"i32", Type::I32},
                                                     {"i64", Type::I64},
                                                     {"f32", Type::F32},
                                                     {"f64", Type::F64}};
  return kTypes.at(name);
}

std::string resultOf(const Reference& reference, const Instruction& instruction,
                     const Strings& operands) {
  std::array<int64_t, 2> bits{};
  for (size_t i = 0; i < operands.size(); ++i) {
    bits.at(i) = must(parseLiteral(typeNamed(instruction.operandTypes[i]), operands[i]));
  }
  const Type type = typeNamed(instruction.resultType);
  const std::optional<int64_t> result = reference(bits[0], bits[1]);
  return result ? plainNan(formatLiteral(type, normalize(type, *result))) : "trap divide";
}

}  // namespace

std::string wrap(const Instruction& instruction, const Strings& operands, unsigned constants,
                 std::string_view name) {
  Strings parameters;
  Strings inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::string& type = instruction.operandTypes[i];
    parameters.push_back(fmt::format("%p{}: {}", i, type));
    inputs.push_back((constants >> i & 1U) != 0 ? fmt::format("const.{} {}", type, operands[i])
                                                : fmt::format("%p{}", i));
  }
  return fmt::format("func @{}({}) -> {} {{\n%r = {} {}\n{}\n}}\n", name,
                     fmt::join(parameters, ", "), instruction.resultType, instruction.opcode,
                     fmt::join(inputs, ", "),
                     absl::Substitute(instruction.use, inputs.front(), inputs.back()));
}

std::string plainNan(const std::string& result) {
  return result.starts_with("nan") ? "nan" : result;
}

Configuration plain(Form form) {
  Configuration configuration{.form = form};
  configuration.runtime.collector = preset::Collector::None;
  return configuration;
}

Configurations onEachTarget() {
  Configurations list;
  for (const backend::Architecture architecture : runnableArchitectures()) {
    list.emplace_back(plain(Form::Native)).cpu = defaultCpu(architecture);
  }
  return list;
}

Configurations onEachLevel() {
  Configurations list = onEachCpu({plain(Form::Native)});
  for (const bool fewRegisters : {false, true}) {
    Configuration& baseline = list.emplace_back(plain(Form::Native));
    baseline.cpu = backend::Cpu();
    baseline.fewRegisters = fewRegisters;
  }
  return list;
}

void expectAgreement(const Instruction& instruction, const Configurations& configurations,
                     const Reference& reference) {
  const std::vector<Strings> lists = edgeOperands(instruction.operandTypes);
  const unsigned variants = 1U << instruction.operandTypes.size();
  // A function depends only on its constant operands, so many calls share one.
  std::map<std::string, std::string> namesByText;
  std::string source;
  const auto functionFor = [&](const Strings& operands, unsigned constants) {
    const auto [entry, isNew] = namesByText.try_emplace(wrap(instruction, operands, constants, ""),
                                                        fmt::format("f{}", namesByText.size()));
    if (isNew) source += wrap(instruction, operands, constants, entry->second);
    return entry->second;
  };
  std::vector<Strings> names;
  for (const Strings& operands : lists) {
    Strings& row = names.emplace_back();
    for (unsigned constants = 0; constants < variants; ++constants) {
      row.push_back(functionFor(operands, constants));
    }
  }

  Session oracle(source, plain(Form::Source));
  for (const Configuration& configuration : configurations) {
    Session native(source, configuration);
    for (size_t i = 0; i < lists.size(); ++i) {
      const std::string expected = reference ? resultOf(reference, instruction, lists[i])
                                             : plainNan(oracle.call(names[i][0], lists[i]));
      for (unsigned constants = 0; constants < variants; ++constants) {
        ASSERT_EQ(plainNan(native.call(names[i][constants], lists[i])), expected)
            << fmt::format("{} with {}\n", configuration.describe(), fmt::join(lists[i], ", "))
            << wrap(instruction, lists[i], constants, "f");
      }
    }
  }
}

}  // namespace weir::test
