#include "ir/text/declarations.h"

#include <fmt/format.h>

#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/text/name.h"

namespace weir::text {
namespace {

enum class Keyword : uint8_t { Func, Struct, Extern, Global, Model };
constexpr std::array<std::string_view, 5> kKeywords = {"func", "struct", "extern", "global",
                                                       "model"};

Type readResult(TokenStream& tokens) {
  return tokens.accept('-') ? readType(tokens, kValueTypes) : Type::Void;
}

class DeclarationReader {
 public:
  DeclarationReader(TokenStream& tokens, Module& module, Declarations& declarations)
      : tokens_(tokens), module_(module), declarations_(declarations) {}

  std::vector<PendingBody> run() {
    std::vector<PendingBody> bodies;
    for (tokens_.skipNewlines(); tokens_.peek().kind != TokenKind::End; tokens_.skipNewlines()) {
      if (tokens_.isModel() && !tokens_.peek().isWord("func")) tokens_.unexpected("'func'");
      switch (tokens_.expectOneOf<Keyword>(kKeywords, "a declaration")) {
        case Keyword::Func: bodies.push_back(readFunction()); break;
        case Keyword::Struct: readStruct(); break;
        case Keyword::Extern: readExtern(); break;
        case Keyword::Global: readGlobal(); break;
        case Keyword::Model: checkModel(); break;
      }
    }
    return bodies;
  }

 private:
  [[noreturn]] void unexpected(std::string_view wanted,
                               std::initializer_list<std::string_view> attributes) const {
    tokens_.unexpected(wanted, suggest(tokens_.peek().text, attributes));
  }

  Field readField(const Token& name) {
    if (lastPlainDot(name.text) != std::string_view::npos) {
      fail(name, "a field's name cannot hold a '.' outside quotes");
    }
    tokens_.expect(':');
    Field field{.name = std::string(tokens_.nameOf(name)), .type = readType(tokens_, kFieldTypes)};
    if (tokens_.acceptWord("at")) {
      const Token& offset = tokens_.expect(TokenKind::Number, "an offset");
      const int64_t value = tokens_.valueOf(offset, Type::I32);
      if (value < 0) fail(offset, "expected an offset in bytes");
      field.offset = static_cast<uint32_t>(value);
      field.hasExactOffset = true;
    }
    return field;
  }

  StructId readParent() {
    const Token& name = tokens_.expect(TokenKind::Word, "the parent's name");
    const StructId parent = lookUp(tokens_, declarations_.structs, name, name.text,
                                   "(or not yet defined) parent struct");
    countFields(name, module_[parent].fields.size());
    return parent;
  }

  void countFields(const Token& place, size_t count) {
    fieldCount_ += count;
    if (fieldCount_ > limits::kFields) failPastLimit(place.text, limits::kFields, "fields");
  }

  void readStruct() {
    const Token& name = tokens_.expect(TokenKind::Word, "the struct's name");
    StructOptions options;
    if (tokens_.accept(':')) options.parent = readParent();
    if (tokens_.acceptWord("tag")) {
      options.tag = tokens_.valueOf(tokens_.expect(TokenKind::Number, "a tag"), Type::I64);
    }
    const uint32_t index = module_.structs().size();
    if (!declarations_.structs.try_emplace(tokens_.nameOf(name), StructId{index}).second) {
      fail(name, fmt::format("struct '{}' is already defined", name.text));
    }
    tokens_.skipNewlines();
    if (!tokens_.accept('{')) unexpected("'{'", {"tag"});
    std::vector<Field> fields;
    for (tokens_.skipNewlines(); !tokens_.accept('}'); tokens_.skipNewlines()) {
      const Token& field = tokens_.expect(TokenKind::Word, "a field or '}'");
      countFields(field, 1);
      const auto id = static_cast<FieldId>(module_.fieldCount() + fields.size());
      if (!declarations_.fields.try_emplace({index, tokens_.nameOf(field)}, id).second) {
        fail(field, fmt::format("field '{}' is already defined", field.text));
      }
      fields.push_back(readField(field));
      if (!tokens_.accept(',') && !tokens_.atLineEnd()) tokens_.unexpected("',' or '}'");
    }
    const absl::StatusOr<StructId> added =
        module_.addStruct(std::string(tokens_.nameOf(name)), std::move(fields), options);
    if (!added.ok()) fail(name, std::string(added.status().message()));
  }

  // Lowered code under another model would lack barriers, or misread the heap.
  void checkModel() {
    const auto expect = [&](std::string_view what, std::string_view actual) {
      const Token& token = tokens_.expect(TokenKind::Word, fmt::format("a {}", what));
      if (tokens_.nameOf(token) == actual) return;
      fail(token,
           fmt::format("this text needs {} '{}', but is read with '{}'", what, token.text, actual));
    };
    expect("GC model", module_.model().name);
    expect("reference mode", nameIn(kRefModeNames, module_.model().refs.mode));
  }

  /// Functions and symbols share their names.
  std::string_view newGlobalName(const Token& token) {
    const std::string_view name = tokens_.nameOf(token);
    const bool isFunction = declarations_.functions.contains(name);
    if (isFunction || declarations_.symbols.contains(name)) {
      fail(token, fmt::format("{} '{}' is already defined", isFunction ? "function" : "symbol",
                              token.text));
    }
    return name;
  }

  void addSymbol(const Token& token, Symbol symbol, std::string_view attribute) {
    if (!tokens_.atLineEnd()) {
      unexpected(fmt::format("'{}' or the end of the line", attribute), {attribute});
    }
    const std::string_view name = newGlobalName(token);
    symbol.name = name;
    declarations_.symbols[name] = module_.addSymbol(std::move(symbol));
  }

  void readExtern() {
    const Token& name = tokens_.expect(TokenKind::Global, "the function's name, such as @puts");
    Symbol symbol;
    symbol.type = readSignature(tokens_, symbol.parameterTypes);
    symbol.isLeaf = tokens_.acceptWord("leaf");
    addSymbol(name, std::move(symbol), "leaf");
  }

  void readGlobal() {
    const Token& name = tokens_.expect(TokenKind::Global, "the global's name, such as @count");
    tokens_.expect(':');
    Symbol symbol{.type = readType(tokens_, kElementTypes)};
    symbol.kind = tokens_.acceptWord("const") ? Symbol::Kind::Constant : Symbol::Kind::Variable;
    addSymbol(name, std::move(symbol), "const");
  }

  void readAttributes(Function& function) {
    for (tokens_.skipNewlines(); !tokens_.accept('{'); tokens_.skipNewlines()) {
      if (tokens_.acceptWord("noinline")) {
        function.noInline = true;
      } else if (tokens_.acceptWord("inline")) {
        function.prefersInline = true;
      } else if (tokens_.acceptWord("private")) {
        function.isPrivate = true;
      } else if (tokens_.acceptWord("stage")) {
        tokens_.expect('(');
        function.stage = tokens_.expectOneOf<Stage>(kStageNames, "a stage");
        tokens_.expect(')');
      } else {
        unexpected("'{'", {"noinline", "inline", "private", "stage"});
      }
    }
  }

  PendingBody readFunction() {
    const Token& token = tokens_.expect(TokenKind::Global, "the function's name, such as @main");
    const std::string_view name = newGlobalName(token);
    PendingBody body{.function = {},
                     .position = 0,
                     .parameters = readParameters(tokens_, Function::kMostParameters)};
    std::vector<Type> types;
    types.reserve(body.parameters.size());
    for (const Parameter& parameter : body.parameters) types.push_back(parameter.type);
    Function function(std::string(name), std::move(types), readResult(tokens_));
    function.line = token.line;
    readAttributes(function);

    declarations_.functions[name] = body.function = module_.addFunction(std::move(function));
    body.position = tokens_.position();
    skipBody(tokens_, token);
    return body;
  }

  TokenStream& tokens_;
  Module& module_;
  Declarations& declarations_;
  size_t fieldCount_ = 0;
};

}  // namespace

void failUnknown(std::string_view spelling, std::string_view what, std::string_view suggestion) {
  throw SyntaxError{spelling, fmt::format("unknown {} '{}'{}", what, spelling, suggestion)};
}

std::string suggestType(std::string_view written, TypeSet allowed) {
  Suggestion suggestion(written);
  for (unsigned i = 0; i < kTypeCount; ++i) {
    if (allowed.contains(static_cast<Type>(i))) suggestion.consider(typeName(static_cast<Type>(i)));
  }
  return suggestion.text();
}

Type readType(TokenStream& tokens, TypeSet allowed) {
  const std::optional<Type> type = typeNamed(tokens.peek().text);
  if (!type || !allowed.contains(*type)) {
    tokens.unexpected(fmt::format("a type ({})", describe(allowed)),
                      suggestType(tokens.peek().text, allowed));
  }
  tokens.take();
  return *type;
}

llvm::SmallVector<Parameter, 4> readParameters(TokenStream& tokens, size_t limit) {
  llvm::SmallVector<Parameter, 4> parameters;
  const auto readOne = [&] {
    const Token& name = tokens.expect(TokenKind::Value, "a parameter, such as %x: i32");
    tokens.expect(':');
    parameters.push_back({&name, readType(tokens, kValueTypes)});
  };
  tokens.list(readOne, '(', limit);
  return parameters;
}

StateMask readStateMask(TokenStream& tokens) {
  unsigned mask = 0;
  do {
    mask |= 1U << tokens.expectOneOf<unsigned>(kStateBitNames, "a GC flag");
  } while (tokens.accept('|'));
  return static_cast<StateMask>(mask);
}

Type readSignature(TokenStream& tokens, std::vector<Type>& parameterTypes) {
  tokens.list([&] { parameterTypes.push_back(readType(tokens, kValueTypes)); }, '(',
              Function::kMostParameters);
  return readResult(tokens);
}

const Token& skipBody(TokenStream& tokens, const Token& name) {
  for (; !tokens.peek().is('}'); tokens.take()) {
    if (tokens.peek().kind == TokenKind::End ||
        (tokens.peek().isWord("func") && tokens.peekSecond().kind == TokenKind::Global)) {
      tokens.unexpected(fmt::format("'}}' to end '{}'", name.text));
    }
  }
  return tokens.take();
}

std::vector<PendingBody> readDeclarations(TokenStream& tokens, Module& module,
                                          Declarations& declarations) {
  declarations.opcodes.reserve(kOpTable.size());
  for (size_t i = 0; i < kOpTable.size(); ++i) {
    declarations.opcodes.try_emplace(kOpTable[i].name, static_cast<Op>(i));
  }
  return DeclarationReader(tokens, module, declarations).run();
}

}  // namespace weir::text
