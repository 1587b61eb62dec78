#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "ir/graph/module.h"
#include "ir/text/lexer.h"

namespace weir::text {

/// Keys point into the tokens or into the opcode table.
template <typename T>
using NameMap = llvm::DenseMap<llvm::StringRef, T>;

/// The names that a function's body can use.
struct Declarations {
  NameMap<Op> opcodes;
  NameMap<StructId> structs;
  llvm::DenseMap<std::pair<uint32_t, llvm::StringRef>, FieldId> fields;  // By owner and name.
  NameMap<FunctionId> functions;
  NameMap<SymbolId> symbols;
};

[[noreturn]] void failUnknown(std::string_view spelling, std::string_view what,
                              std::string_view suggestion);

/// Looks up the name that a part of `token` spells.
template <typename Id>
Id lookUp(TokenStream& tokens, const NameMap<Id>& map, const Token& token, std::string_view part,
          std::string_view what) {
  const std::string_view name = tokens.nameOf(token, part);
  const auto found = map.find(name);
  if (found == map.end()) failUnknown(part, what, suggest(name, llvm::make_first_range(map)));
  return found->second;
}

/// A `%name: type` in the header of a function or a block.
struct Parameter {
  const Token* name;
  Type type;
};

std::string suggestType(std::string_view written, TypeSet allowed);
Type readType(TokenStream& tokens, TypeSet allowed);
llvm::SmallVector<Parameter, 4> readParameters(TokenStream& tokens, size_t limit);

/// Reads `flag|flag`.
StateMask readStateMask(TokenStream& tokens);
/// Reads `(T, ...) -> T`, of which the result is optional, and gives the result.
Type readSignature(TokenStream& tokens, std::vector<Type>& parameterTypes);

/// Takes the rest of the function `name`, and gives its closing brace.
const Token& skipBody(TokenStream& tokens, const Token& name);

/// A function whose header has been read.
struct PendingBody {
  FunctionId function;
  size_t position;  // Just after its '{'.
  llvm::SmallVector<Parameter, 4> parameters;
};

/// Adds the structs, the symbols and the function headers to `module`, so that a body can use any
/// of them.
std::vector<PendingBody> readDeclarations(TokenStream& tokens, Module& module,
                                          Declarations& declarations);

}  // namespace weir::text
