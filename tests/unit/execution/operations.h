// Runs one instruction on edge values, with its operands as parameters and as constants.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/unit/support/session.h"

namespace weir::test {

using Strings = std::vector<std::string>;

inline const Strings kIntegerTypes = {"i32", "i64"};
inline const Strings kNumberTypes = {"i32", "i64", "f32", "f64"};

struct Instruction {
  std::string opcode;
  Strings operandTypes;
  std::string resultType;
  std::string use = "return %r";  // What becomes of its result. $0 and $1 are the operands.
};

/// A function whose operands are parameters, but for those whose bit is set in `constants`.
std::string wrap(const Instruction& instruction, const Strings& operands, unsigned constants,
                 std::string_view name);

/// The bits of a computed NaN are not specified.
std::string plainNan(const std::string& result);

/// With no collector.
Configuration plain(Form form);
Configurations onEachTarget();
/// Also with the host's baseline and with each kind of atomics, and with few registers.
Configurations onEachLevel();

/// Takes and gives the bits of values, as `evaluate` does. A missing operand is 0, and no result
/// stands for the trap `divide`.
using Reference = std::function<std::optional<int64_t>(int64_t, int64_t)>;

/// Compiled code must give what `reference` does, or else the interpreter. Where all operands are
/// constants, that tests the folder.
void expectAgreement(const Instruction& instruction,
                     const Configurations& configurations = onEachTarget(),
                     const Reference& reference = {});

}  // namespace weir::test
