#pragma once

#include <optional>

#include <llvm/ADT/SmallVector.h>

#include "ir/text/declarations.h"

namespace weir::text {

/// A value's name, or a literal with the type that its own `const.T` gives it, if any.
struct Operand {
  const Token* token;
  Type type = Type::Void;
};
using Operands = llvm::SmallVector<Operand, 4>;

struct Target {
  const Token* label;
  Operands arguments;
};

struct Frame {
  uint64_t id;
  Operands values;
};

/// One line, with the names of the module looked up but not those of the function.
struct Instruction {
  const Token* result = nullptr;
  const Token* opcode = nullptr;
  Node node;
  /// A `guard` is a branch with frames in place of targets.
  bool isGuard = false;
  Operands operands;
  /// The edges in the graph's order, or the handler of a call with `catch`.
  llvm::SmallVector<Target, 2> targets;
  std::vector<const Token*> cases;
  std::vector<double> probabilities;  // Normalised.
  std::vector<Frame> frames;
};

Instruction readInstruction(TokenStream& tokens, const Module& module,
                            const Declarations& declarations);

}  // namespace weir::text
