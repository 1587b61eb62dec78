#include "ir/text/instruction_reader.h"

#include <fmt/format.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/evaluate.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/name_table.h"
#include "ir/text/literal.h"

namespace weir::text {
namespace {

constexpr std::string_view kTypedLiteral = "const.";

bool isLiteral(const Token& token) {
  const std::string_view text = token.text;
  return token.kind == TokenKind::Number ||
         (token.kind == TokenKind::Word &&
          (text == "null" || text == "true" || text == "false" || text == "inf" || text == "nan" ||
           text.starts_with("nan.")));
}

class InstructionReader {
 public:
  InstructionReader(TokenStream& tokens, const Module& module, const Declarations& declarations,
                    Instruction& instruction)
      : tokens_(tokens),
        module_(module),
        declarations_(declarations),
        instruction_(instruction),
        node_(instruction.node) {}

  void run() {
    if (tokens_.peek().kind == TokenKind::Value) {
      instruction_.result = &tokens_.take();
      tokens_.expect('=');
    }
    readOpcode();
    readOperands();
    while (tokens_.accept(',')) readAttribute();
    if (!tokens_.atLineEnd()) tokens_.unexpected("the end of the line");
  }

 private:
  const OpInfo& info() const { return infoOf(node_.op); }

  void readOpcode() {
    const Token& token = tokens_.expect(TokenKind::Word, "an instruction");
    instruction_.opcode = &token;
    node_.line = token.line;
    std::string_view suffix;
    auto found = declarations_.opcodes.find(token.text);
    if (const size_t dot = token.text.find('.');
        found == declarations_.opcodes.end() && dot != std::string_view::npos) {
      found = declarations_.opcodes.find(token.text.substr(0, dot));
      suffix = token.text.substr(dot + 1);
    }
    if (found == declarations_.opcodes.end()) {
      fail(token, fmt::format("unknown instruction '{}'", token.text));
    }
    node_.op = found->second;
    readSuffix(token, suffix);
  }

  void readSuffix(const Token& token, std::string_view suffix) {
    const auto expected = [&](const std::string& choices) {
      fail(token, fmt::format("'{}' needs a suffix after a '.': {}", info().name, choices));
    };
    switch (info().suffix) {
      case Suffix::None:
        if (token.text != info().name)
          fail(token, fmt::format("'{}' takes no suffix", info().name));
        break;
      case Suffix::Result:
      case Suffix::Storage: {
        const Type type = typeNamed(suffix).value_or(Type::Void);
        if (!info().suffixTypes.contains(type)) expected(describe(info().suffixTypes));
        (info().suffix == Suffix::Result ? node_.type : node_.storage) = type;
        break;
      }
      case Suffix::Condition:
        if (const auto condition = findIn<uint8_t>(kConditionNames, suffix)) {
          node_.variant = *condition;
        } else {
          expected(fmt::format("{}", fmt::join(kConditionNames, ", ")));
        }
        break;
      case Suffix::Barrier:
        node_.immediate = findInModel(module_.model().barriers, token, suffix, "barrier");
        break;
    }
  }

  template <typename Item>
  int64_t findInModel(const std::vector<Item>& items, const Token& token, std::string_view name,
                      std::string_view what) const {
    const auto found = std::ranges::find(items, name, &Item::name);
    if (found == items.end()) {
      fail(token, fmt::format("GC model '{}' has no {} '{}'", module_.model().name, what, name));
    }
    return found - items.begin();
  }

  template <typename Id>
  static Id lookUp(const NameMap<Id>& map, const Token& token, std::string_view name,
                   std::string_view what) {
    const auto found = map.find(name);
    if (found == map.end()) fail(token, fmt::format("unknown {} '{}'", what, name));
    return found->second;
  }

  void readOperands() {
    switch (info().subject) {
      case Subject::Callee: {
        const Token& name = tokens_.expect(TokenKind::Global, "a function, such as @f");
        node_.immediate = indexOf(lookUp(declarations_.functions, name, name.name(), "function"));
        readArguments(instruction_.operands);
        return;
      }
      case Subject::Entry: {
        const Token& name = tokens_.expect(TokenKind::Word, "a runtime entry");
        node_.immediate = findInModel(module_.model().entries, name, name.text, "runtime entry");
        readArguments(instruction_.operands);
        return;
      }
      case Subject::Struct: {
        const Token& name = tokens_.expect(TokenKind::Word, "a struct");
        node_.immediate = indexOf(lookUp(declarations_.structs, name, name.text, "struct"));
        break;
      }
      case Subject::Field: readField(); break;
      case Subject::Mask: readMask(); return;
      case Subject::Address: readAddress(); return;
      case Subject::None: break;
    }
    if (node_.op == Op::Const) {
      node_.immediate = literalValue(takeLiteral(), node_.type);
    } else if (node_.op == Op::Jump || node_.op == Op::Branch) {
      readTargets();
    } else if (!tokens_.atLineEnd() && !tokens_.peek().is(',')) {
      instruction_.operands.push_back(readOperand());
      readMoreOperands();
    }
  }

  static bool startsOperand(const Token& token) {
    return token.kind != TokenKind::Word || isLiteral(token) ||
           token.text.starts_with(kTypedLiteral);
  }

  void readMoreOperands() {
    while (startsOperand(tokens_.peekSecond()) && tokens_.accept(',')) {
      instruction_.operands.push_back(readOperand());
    }
  }

  const Token& takeLiteral() {
    if (!isLiteral(tokens_.peek())) tokens_.unexpected("a literal");
    return tokens_.take();
  }

  Operand readOperand() {
    const Token& token = tokens_.peek();
    if (token.kind == TokenKind::Value || isLiteral(token)) return {&tokens_.take()};
    if (!token.text.starts_with(kTypedLiteral)) tokens_.unexpected("a value or a literal");
    const Type type = typeNamed(token.text.substr(kTypedLiteral.size())).value_or(Type::Void);
    if (!kValueTypes.contains(type)) tokens_.unexpected("a value type after 'const.'");
    tokens_.take();
    return {&takeLiteral(), type};
  }

  void readArguments(Operands& operands) {
    tokens_.list([&] { operands.push_back(readOperand()); });
  }

  void readField() {
    const size_t dot = tokens_.peek().text.rfind('.');
    if (tokens_.peek().kind != TokenKind::Word || dot == std::string_view::npos) {
      tokens_.unexpected("a field, such as Node.next");
    }
    const Token& token = tokens_.take();
    const std::string_view owner = token.text.substr(0, dot);
    const std::string_view name = token.text.substr(dot + 1);
    const StructId id = lookUp(declarations_.structs, token, owner, "struct");
    const auto found = declarations_.fields.find({indexOf(id), name});
    if (found == declarations_.fields.end()) {
      throw SyntaxError{name, fmt::format("struct '{}' has no field '{}'", owner, name)};
    }
    node_.immediate = indexOf(found->second);
    node_.storage = module_[found->second].type;
  }

  void readMask() {
    if (!info().operands.empty()) {
      instruction_.operands.push_back(readOperand());
      tokens_.expect(',');
    }
    do {
      const auto bit = findIn<unsigned>(kStateBitNames, tokens_.peek().text);
      if (!bit) tokens_.unexpected(fmt::format("a GC flag ({})", fmt::join(kStateBitNames, ", ")));
      node_.immediate |= int64_t{1} << *bit;
      tokens_.take();
    } while (tokens_.accept('|'));
  }

  // [base + index*scale + displacement], value...
  void readAddress() {
    tokens_.expect('[');
    instruction_.operands.push_back(readOperand());
    std::optional<Operand> index;
    bool more = tokens_.accept('+');
    if (more && (tokens_.peek().kind != TokenKind::Number || tokens_.peekSecond().is('*'))) {
      index = readOperand();
      if (tokens_.accept('*')) readScale();
      more = tokens_.accept('+');
    }
    if (more) {
      const Token& displacement = takeLiteral();
      node_.immediate = literalValue(displacement, Type::I64);
      if (!llvm::isInt<32>(node_.immediate)) fail(displacement, "a displacement has 32 bits");
    }
    tokens_.expect(']');
    readMoreOperands();
    if (instruction_.operands.size() != node_.rawIndexPosition()) {
      fail(*instruction_.opcode, fmt::format("'{}' takes {} operands after its address",
                                             info().name, node_.rawIndexPosition() - 1));
    }
    if (index) instruction_.operands.push_back(*index);
  }

  void readScale() {
    constexpr std::array<std::string_view, 4> kScales = {"1", "2", "4", "8"};
    const auto shift = findIn<uint8_t>(kScales, tokens_.peek().text);
    if (!shift) tokens_.unexpected("a scale of 1, 2, 4 or 8");
    node_.variant = *shift;
    tokens_.take();
  }

  void readTargets() {
    if (node_.op == Op::Branch) {
      node_.setProbability(0.5, false);
      instruction_.operands.push_back(readOperand());
      tokens_.expect(',');
      readTarget();
      tokens_.expect(',');
    }
    readTarget();
  }

  void readTarget() {
    Target& target = instruction_.targets.emplace_back();
    target.label = &tokens_.expect(TokenKind::Word, "a label");
    if (tokens_.peek().is('(')) readArguments(target.arguments);
  }

  void readAttribute() {
    if (hasEffect(node_.op, OpInfo::kChecked) && tokens_.acceptWord("unchecked")) {
      node_.variant = Node::kUnchecked;
    } else if (node_.makesArray() && tokens_.acceptWord("unzeroed")) {
      node_.immediate = Node::kUnzeroed;
    } else if (node_.op == Op::Call && tokens_.acceptWord("leaf")) {
      node_.variant = Node::kLeaf;
    } else if (node_.op == Op::Branch && tokens_.acceptWord("bounded")) {
      node_.variant |= Node::kBounded;
    } else if (node_.op == Op::Barrier && tokens_.acceptWord("combined")) {
      node_.variant = static_cast<uint8_t>(Guard::State);
    } else if (node_.op == Op::Barrier && tokens_.acceptWord("unguarded")) {
      node_.variant = static_cast<uint8_t>(Guard::None);
    } else if (node_.op == Op::Branch && tokens_.acceptWord("probability")) {
      const Token& token = takeLiteral();
      const double probability = toDouble(Type::F64, literalValue(token, Type::F64));
      const bool isProbability = probability >= 0 && probability <= 1;
      if (!isProbability) fail(token, "a probability lies between 0 and 1");
      node_.setProbability(probability, true);
    } else {
      tokens_.unexpected(fmt::format("an operand or an attribute of '{}'", info().name));
    }
  }

  TokenStream& tokens_;
  const Module& module_;
  const Declarations& declarations_;
  Instruction& instruction_;
  Node& node_;
};

}  // namespace

int64_t literalValue(const Token& token, Type type) {
  const absl::StatusOr<int64_t> value = parseLiteral(type, token.text);
  if (!value.ok()) fail(token, std::string(value.status().message()));
  return *value;
}

Instruction readInstruction(TokenStream& tokens, const Module& module,
                            const Declarations& declarations) {
  Instruction instruction;
  InstructionReader(tokens, module, declarations, instruction).run();
  return instruction;
}

}  // namespace weir::text
