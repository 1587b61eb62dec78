#include "ir/text/declarations.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/name_table.h"
#include "ir/text/literal.h"

namespace weir::text {
namespace {

Field readField(TokenStream& tokens, const Token& name) {
  if (name.text.find('.') != std::string_view::npos) fail(name, "a field's name cannot hold a '.'");
  tokens.expect(':');
  Field field{.name = std::string(name.text), .type = readType(tokens, kFieldTypes)};
  if (tokens.acceptWord("at")) {
    const Token& offset = tokens.expect(TokenKind::Number, "an offset");
    const absl::StatusOr<int64_t> value = parseLiteral(Type::I32, offset.text);
    if (!value.ok() || *value < 0) fail(offset, "expected an offset in bytes");
    field.offset = static_cast<uint32_t>(*value);
    field.hasExactOffset = true;
  }
  return field;
}

void readStruct(TokenStream& tokens, Module& module, Declarations& declarations) {
  const Token& name = tokens.expect(TokenKind::Word, "the struct's name");
  const uint32_t index = module.structs().size();
  if (!declarations.structs.try_emplace(name.text, static_cast<StructId>(index)).second) {
    fail(name, fmt::format("struct '{}' is already defined", name.text));
  }
  tokens.skipNewlines();
  tokens.expect('{');
  std::vector<Field> fields;
  for (tokens.skipNewlines(); !tokens.accept('}'); tokens.skipNewlines()) {
    const Token& field = tokens.expect(TokenKind::Word, "a field or '}'");
    const auto id = static_cast<FieldId>(module.fieldCount() + fields.size());
    if (!declarations.fields.try_emplace({index, field.text}, id).second) {
      fail(field, fmt::format("field '{}' is already defined", field.text));
    }
    fields.push_back(readField(tokens, field));
    if (!tokens.accept(',') && !tokens.atLineEnd()) tokens.unexpected("',' or '}'");
  }
  const absl::StatusOr<StructId> added =
      module.addStruct(std::string(name.text), std::move(fields));
  if (!added.ok()) fail(name, std::string(added.status().message()));
}

// Lowered code under another model would lack barriers, or misread the heap.
void checkModel(TokenStream& tokens, const GcModel& model) {
  const auto expect = [&](std::string_view what, std::string_view actual) {
    const Token& token = tokens.expect(TokenKind::Word, fmt::format("a {}", what));
    if (token.text == actual) return;
    fail(token,
         fmt::format("this text needs {} '{}', but is read with '{}'", what, token.text, actual));
  };
  expect("GC model", model.name);
  expect("reference mode", nameIn(kRefModeNames, model.refs.mode));
}

void readAttributes(TokenStream& tokens, Function& function) {
  for (tokens.skipNewlines(); !tokens.accept('{'); tokens.skipNewlines()) {
    if (tokens.acceptWord("noinline")) {
      function.noInline = true;
    } else if (tokens.acceptWord("stage")) {
      tokens.expect('(');
      const std::optional<Stage> stage = findIn<Stage>(kStageNames, tokens.peek().text);
      if (!stage) tokens.unexpected(fmt::format("a stage ({})", fmt::join(kStageNames, ", ")));
      function.stage = *stage;
      tokens.take();
      tokens.expect(')');
    } else {
      tokens.unexpected("'{'");
    }
  }
}

PendingBody readFunction(TokenStream& tokens, Module& module, Declarations& declarations) {
  const Token& name = tokens.expect(TokenKind::Global, "the function's name, such as @main");
  PendingBody body{.function = {}, .position = 0, .parameters = readParameters(tokens)};
  std::vector<Type> types;
  types.reserve(body.parameters.size());
  for (const Parameter& parameter : body.parameters) types.push_back(parameter.type);
  const Type result = tokens.accept('-') ? readType(tokens, kValueTypes) : Type::Void;
  Function function(std::string(name.name()), std::move(types), result);
  function.line = name.line;
  readAttributes(tokens, function);

  body.function = module.addFunction(std::move(function));
  if (!declarations.functions.try_emplace(name.name(), body.function).second) {
    fail(name, fmt::format("function '{}' is already defined", name.text));
  }
  body.position = tokens.position();
  while (!tokens.accept('}')) {
    const Token& token = tokens.peek();
    if (token.kind == TokenKind::End ||
        (token.isWord("func") && tokens.peekSecond().kind == TokenKind::Global)) {
      tokens.unexpected(fmt::format("'}}' to end '{}'", name.text));
    }
    tokens.take();
  }
  return body;
}

}  // namespace

Type readType(TokenStream& tokens, TypeSet allowed) {
  const std::optional<Type> type = typeNamed(tokens.peek().text);
  if (!type || !allowed.contains(*type)) {
    tokens.unexpected(fmt::format("a type ({})", describe(allowed)));
  }
  tokens.take();
  return *type;
}

llvm::SmallVector<Parameter, 4> readParameters(TokenStream& tokens) {
  llvm::SmallVector<Parameter, 4> parameters;
  tokens.list([&] {
    const Token& name = tokens.expect(TokenKind::Value, "a parameter, such as %x: i32");
    tokens.expect(':');
    parameters.push_back({&name, readType(tokens, kValueTypes)});
  });
  return parameters;
}

std::vector<PendingBody> readDeclarations(TokenStream& tokens, Module& module,
                                          Declarations& declarations) {
  declarations.opcodes.reserve(kOpTable.size());
  for (size_t i = 0; i < kOpTable.size(); ++i) {
    declarations.opcodes.try_emplace(kOpTable[i].name, static_cast<Op>(i));
  }
  std::vector<PendingBody> bodies;
  for (tokens.skipNewlines(); tokens.peek().kind != TokenKind::End; tokens.skipNewlines()) {
    if (tokens.acceptWord("struct")) {
      readStruct(tokens, module, declarations);
    } else if (tokens.acceptWord("model")) {
      checkModel(tokens, module.model());
    } else if (tokens.acceptWord("func")) {
      bodies.push_back(readFunction(tokens, module, declarations));
    } else {
      tokens.unexpected("'struct' or 'func'");
    }
  }
  return bodies;
}

}  // namespace weir::text
