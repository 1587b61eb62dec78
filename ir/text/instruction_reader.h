#pragma once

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

/// One line, with the names of the module looked up but not those of the function.
struct Instruction {
  const Token* result = nullptr;
  const Token* opcode = nullptr;
  Node node;
  Operands operands;
  llvm::SmallVector<Target, 2> targets;
};

Instruction readInstruction(TokenStream& tokens, const Module& module,
                            const Declarations& declarations);

/// The value of a literal token; fails if it is not of that type.
int64_t literalValue(const Token& token, Type type);

}  // namespace weir::text
