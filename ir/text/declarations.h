#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include "ir/graph/module.h"
#include "ir/text/lexer.h"

namespace weir::text {

/// Keys point into the source or into the opcode table.
template <typename T>
using NameMap = llvm::DenseMap<llvm::StringRef, T>;

/// The names that a function's body can use.
struct Declarations {
  NameMap<Op> opcodes;
  NameMap<StructId> structs;
  llvm::DenseMap<std::pair<uint32_t, llvm::StringRef>, FieldId> fields;  // By struct and name.
  NameMap<FunctionId> functions;
};

/// A `%name: type` in the header of a function or a block.
struct Parameter {
  const Token* name;
  Type type;
};

Type readType(TokenStream& tokens, TypeSet allowed);
llvm::SmallVector<Parameter, 4> readParameters(TokenStream& tokens);

/// A function whose header has been read.
struct PendingBody {
  FunctionId function;
  size_t position;  // Just after its '{'.
  llvm::SmallVector<Parameter, 4> parameters;
};

/// Adds the structs and the function headers to `module`, so that a body can use any of them.
std::vector<PendingBody> readDeclarations(TokenStream& tokens, Module& module,
                                          Declarations& declarations);

}  // namespace weir::text
