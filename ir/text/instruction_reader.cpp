#include "ir/text/instruction_reader.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/evaluate.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/text/name.h"

namespace weir::text {
namespace {

constexpr std::string_view kTypedLiteral = "const.";
constexpr std::string_view kGuard = "guard";

enum class Attribute : uint8_t {
  Unchecked,
  Unzeroed,
  Leaf,
  Host,
  Catches,
  Catch,
  State,
  Bounded,
  Probability,
  Probabilities,
  Combined,
  Unguarded,
};
constexpr std::array<std::string_view, 12> kAttributeNames = {
    "unchecked", "unzeroed", "leaf",        "host",          "catches",  "catch",
    "state",     "bounded",  "probability", "probabilities", "combined", "unguarded"};

/// Weights that already sum to 1 but for rounding stay as they are, so that they print the same.
void normalise(std::vector<double>& weights) {
  constexpr double kRounding = 1e-9;
  const auto sum = [&] { return std::accumulate(weights.begin(), weights.end(), 0.0); };
  const auto divide = [&](double divisor) {
    for (double& weight : weights) weight /= divisor;
  };
  const double largest = std::ranges::max(weights);
  if (largest <= 1 && std::abs(sum() - 1) < kRounding) return;
  divide(largest);  // Now the sum cannot overflow.
  divide(sum());
}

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
      if (token.text != kGuard) failUnknown(token.text, "instruction", suggestOpcode(token.text));
      node_.op = Op::Branch;
      instruction_.isGuard = true;
      return;
    }
    node_.op = found->second;
    readSuffix(token, suffix);
  }

  static std::string suggestOpcode(std::string_view written) {
    // What other IRs call these is not near in spelling, or nearer to something else.
    if (written == "ret") return "; did you mean 'return'?";
    if (written == "br" || written == "brif") return "; did you mean 'branch' or 'jump'?";
    if (written == "phi") return "; give the block a parameter, as in 'loop(%i: i32):'";
    const auto among = [](std::string_view part) {
      Suggestion suggestion(part);
      for (const OpInfo& row : kOpTable) {
        if (!row.name.starts_with('(')) suggestion.consider(row.name);
      }
      suggestion.consider(kGuard);
      return suggestion.text();
    };
    const std::string whole = among(written);
    return whole.empty() ? among(written.substr(0, written.find('.'))) : whole;
  }

  void readSuffix(const Token& token, std::string_view suffix) {
    const auto expected = [&](const std::string& choices, const std::string& suggestion) {
      fail(token,
           fmt::format("'{}' needs a suffix after a '.': {}{}", info().name, choices, suggestion));
    };
    switch (info().suffix) {
      case Suffix::None:
        if (token.text != info().name)
          fail(token, fmt::format("'{}' takes no suffix", info().name));
        break;
      case Suffix::Result:
      case Suffix::Storage: {
        const std::optional<Type> type = token.text == info().name ? Type::Void : typeNamed(suffix);
        if (!type || !info().suffixTypes.contains(*type)) {
          expected(describe(info().suffixTypes), suggestType(suffix, info().suffixTypes));
        }
        (info().suffix == Suffix::Result ? node_.type : node_.storage) = *type;
        break;
      }
      case Suffix::Condition:
        if (const auto condition = findIn<uint8_t>(kConditionNames, suffix)) {
          node_.variant = *condition;
        } else {
          expected(fmt::format("{}", fmt::join(kConditionNames, ", ")),
                   suggest(suffix, kConditionNames));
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
      Suggestion suggestion(name);
      for (const Item& item : items) suggestion.consider(item.name);
      fail(token, fmt::format("GC model '{}' has no {} '{}'{}", module_.model().name, what, name,
                              suggestion.text()));
    }
    return found - items.begin();
  }

  // Which row of the table a spelling means depends on what it names.
  void readGlobalName() {
    const bool needsCode = node_.op == Op::Call;
    const bool needsData = node_.op == Op::LoadGlobal || node_.op == Op::StoreGlobal;
    const Token& token = tokens_.expect(
        TokenKind::Global, needsData ? "a global, such as @g" : "a function, such as @f");
    const std::string_view name = tokens_.nameOf(token);
    const auto function = declarations_.functions.find(name);
    const auto found = declarations_.symbols.find(name);
    const Symbol* symbol = found == declarations_.symbols.end() ? nullptr : &module_[found->second];
    if (symbol == nullptr && function == declarations_.functions.end()) {
      Suggestion suggestion(name);
      for (const auto& known : declarations_.functions) suggestion.consider(known.first);
      for (const auto& known : declarations_.symbols) suggestion.consider(known.first);
      fail(token, fmt::format("unknown {} '{}'{}", needsData ? "global" : "function",
                              token.withoutSigil(), suggestion.text()));
    }
    const bool isCode = symbol == nullptr || symbol->kind == Symbol::Kind::Function;
    if (isCode ? needsData : needsCode) {
      fail(token, fmt::format("'{}' is {}", token.text,
                              isCode ? "a function, not a global" : "a global, not a function"));
    }
    if (symbol == nullptr) {
      node_.immediate = indexOf(function->second);
      return;
    }
    node_.immediate = indexOf(found->second);
    if (needsCode) {
      node_.op = Op::CallExtern;
      if (symbol->isLeaf) node_.variant = Node::kLeaf;
    } else if (needsData) {
      node_.storage = symbol->type;
      if (symbol->kind == Symbol::Kind::Variable) return;
      if (node_.op == Op::StoreGlobal) fail(token, fmt::format("'{}' is const", token.text));
      node_.op = Op::LoadConstant;
    } else {
      node_.op = Op::SymbolAddress;
    }
  }

  void readOperands() {
    switch (info().subject) {
      case Subject::Callee:
      case Subject::Symbol:
        readGlobalName();
        if (isCall(node_.op)) readArguments(instruction_.operands, Function::kMostParameters);
        if (node_.op == Op::StoreGlobal) readMoreOperands();
        return;
      case Subject::Entry: {
        const Token& name = tokens_.expect(TokenKind::Word, "a runtime entry");
        node_.immediate = findInModel(module_.model().entries, name, name.text, "runtime entry");
        readArguments(instruction_.operands);
        return;
      }
      case Subject::Struct: {
        const Token& name = tokens_.expect(TokenKind::Word, "a struct");
        node_.immediate =
            indexOf(lookUp(tokens_, declarations_.structs, name, name.text, "struct"));
        break;
      }
      case Subject::Field: readField(); break;
      case Subject::Mask: readMask(); return;
      case Subject::Address: readAddress(); return;
      case Subject::None: break;
    }
    switch (node_.op) {
      case Op::Const: node_.immediate = tokens_.valueOf(takeLiteral(), node_.type); break;
      case Op::Jump: readTarget(); break;
      case Op::Branch: readBranch(); break;
      case Op::Switch: readSwitch(); break;
      case Op::JumpTable: readJumpTable(); break;
      case Op::Exit: readFrames(); break;
      case Op::CallIndirect:
        instruction_.operands.push_back(readOperand());
        readArguments(instruction_.operands, Function::kMostParameters);
        break;
      default:
        if (tokens_.atLineEnd() || tokens_.peek().is(',')) break;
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
      if (instruction_.operands.size() == Function::kMostParameters) {
        failPastLimit(tokens_.peek().text, Function::kMostParameters, "operands");
      }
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

  void readArguments(Operands& operands, size_t limit = limits::kListItems) {
    tokens_.list([&] { operands.push_back(readOperand()); }, '(', limit);
  }

  void readField() {
    const Token& token = tokens_.peek();
    const size_t dot = token.hasQuotes ? lastPlainDot(token.text) : token.text.rfind('.');
    if (token.kind != TokenKind::Word || dot == std::string_view::npos) {
      tokens_.unexpected("a field, such as Node.next");
    }
    tokens_.take();
    const std::string_view owner = token.text.substr(0, dot);
    const std::string_view field = token.text.substr(dot + 1);
    const std::string_view name = tokens_.nameOf(token, field);
    const StructId id = lookUp(tokens_, declarations_.structs, token, owner, "struct");
    for (std::optional<StructId> at = id; at; at = module_[*at].parent) {
      const auto found = declarations_.fields.find({indexOf(*at), name});
      if (found == declarations_.fields.end()) continue;
      node_.immediate = indexOf(found->second);
      node_.storage = module_[found->second].type;
      return;
    }
    Suggestion suggestion(name);
    for (const FieldId known : module_[id].fields) suggestion.consider(module_[known].name);
    throw SyntaxError{
        field, fmt::format("struct '{}' has no field '{}'{}", owner, field, suggestion.text())};
  }

  void readMask() {
    if (!info().operands.empty()) {
      instruction_.operands.push_back(readOperand());
      tokens_.expect(',');
    }
    node_.immediate = readStateMask(tokens_);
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
      node_.immediate = tokens_.valueOf(displacement, Type::I64);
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
    const Token& token = tokens_.expect(TokenKind::Number, "a scale of 1, 2, 4 or 8");
    const auto scale = static_cast<uint64_t>(tokens_.valueOf(token, Type::I64));
    if (scale > 8 || !std::has_single_bit(scale)) fail(token, "expected a scale of 1, 2, 4 or 8");
    node_.variant = static_cast<uint8_t>(std::countr_zero(scale));
  }

  void readSelector() {
    instruction_.operands.push_back(readOperand());
    tokens_.expect(',');
  }

  void readBranch() {
    node_.setProbability(0.5, false);
    readSelector();
    if (instruction_.isGuard) return readFrames();
    readTarget();
    tokens_.expect(',');
    readTarget();
  }

  void readSwitch() {
    readSelector();
    readTarget();
    tokens_.expect(',');
    const auto readCase = [&] {
      instruction_.cases.push_back(&tokens_.expect(TokenKind::Number, "a case, such as 1: label"));
      tokens_.expect(':');
      readTarget();
    };
    tokens_.list(readCase, '[');
    auto& targets = instruction_.targets;
    std::rotate(targets.begin(), targets.begin() + 1, targets.end());  // The default edge is last.
  }

  void readJumpTable() {
    readSelector();
    const Token& start = tokens_.peek();
    tokens_.list([&] { readTarget(); }, '[');
    if (instruction_.targets.empty()) fail(start, "a jump table needs at least one label");
  }

  void readTarget() {
    Target& target = instruction_.targets.emplace_back();
    target.label = &tokens_.expect(TokenKind::Word, "a label");
    if (tokens_.peek().is('(')) readArguments(target.arguments);
  }

  void readFrames() {
    do {
      const Token& id = tokens_.expect(TokenKind::Number, "a frame, such as 7(%x)");
      Frame& frame = instruction_.frames.emplace_back();
      frame.id = static_cast<uint64_t>(tokens_.valueOf(id, Type::I64));
      if (tokens_.peek().is('(')) readArguments(frame.values);
    } while (tokens_.peekSecond().kind == TokenKind::Number && tokens_.accept(','));
  }

  double readNumberUpTo(double most, const char* complaint) {
    const Token& token = takeLiteral();
    const double number = toDouble(Type::F64, tokens_.valueOf(token, Type::F64));
    const bool isInRange = number >= 0 && number <= most;
    if (!isInRange) fail(token, complaint);
    return number;
  }

  void readWeights() {
    const Token& start = tokens_.peek();
    std::vector<double>& weights = instruction_.probabilities;
    const auto readOne = [&] {
      weights.push_back(readNumberUpTo(std::numeric_limits<double>::max(),
                                       "a weight is finite and not negative"));
    };
    tokens_.list(readOne, '[', limits::kListItems + 1);
    if (weights.size() != instruction_.targets.size()) {
      fail(start, fmt::format("expected a weight for each of the {} edges, found {}",
                              instruction_.targets.size(), weights.size()));
    }
    if (std::ranges::max(weights) == 0) fail(start, "the weights cannot all be 0");
    normalise(weights);
    node_.variant = Node::kStatedProbability;
  }

  bool takes(Attribute attribute) const {
    switch (attribute) {
      case Attribute::Unchecked: return hasEffect(node_.op, OpInfo::kChecked);
      case Attribute::Unzeroed: return node_.makesArray();
      case Attribute::Leaf: return node_.op == Op::Call || node_.op == Op::CallIndirect;
      case Attribute::Catches:
      case Attribute::Catch: return isCall(node_.op) && node_.op != Op::Exit;
      case Attribute::Host: return node_.op == Op::CallIndirect;
      case Attribute::State: return node_.op == Op::Call;
      case Attribute::Bounded:
      case Attribute::Probability: return node_.op == Op::Branch && !instruction_.isGuard;
      case Attribute::Probabilities: return isMultiway(node_.op);
      case Attribute::Combined:
      case Attribute::Unguarded: break;
    }
    return node_.op == Op::Barrier;
  }

  [[noreturn]] void unexpectedAttribute() const {
    Suggestion suggestion(tokens_.peek().text);
    for (size_t i = 0; i < kAttributeNames.size(); ++i) {
      if (takes(static_cast<Attribute>(i))) suggestion.consider(kAttributeNames[i]);
    }
    tokens_.unexpected(fmt::format("an operand or an attribute of '{}'", instruction_.opcode->text),
                       suggestion.text());
  }

  void readAttribute() {
    const auto attribute = findIn<Attribute>(kAttributeNames, tokens_.peek().text);
    if (!attribute || !takes(*attribute)) unexpectedAttribute();
    const Token& token = tokens_.take();
    const unsigned bit = 1U << static_cast<unsigned>(*attribute);
    if ((std::exchange(attributes_, attributes_ | bit) & bit) != 0) {
      fail(token, fmt::format("'{}' is given twice", token.text));
    }
    switch (*attribute) {
      case Attribute::Unchecked: node_.variant = Node::kUnchecked; break;
      case Attribute::Unzeroed: node_.immediate = Node::kUnzeroed; break;
      case Attribute::Leaf: node_.variant |= Node::kLeaf; break;
      case Attribute::Host: node_.variant |= Node::kHost; break;
      case Attribute::Catch: readTarget(); [[fallthrough]];
      case Attribute::Catches: node_.variant |= Node::kCatches; break;
      case Attribute::State: readFrames(); break;
      case Attribute::Bounded: node_.variant |= Node::kBounded; break;
      case Attribute::Probability:
        node_.setProbability(readNumberUpTo(1, "a probability lies between 0 and 1"), true);
        break;
      case Attribute::Probabilities: readWeights(); break;
      case Attribute::Combined: node_.variant = static_cast<uint8_t>(Guard::State); break;
      case Attribute::Unguarded: node_.variant = static_cast<uint8_t>(Guard::None); break;
    }
    if (node_.isLeafCall() && node_.catches()) fail(token, "a leaf call cannot catch");
    if (node_.isLeafCall() && node_.callsHost())
      fail(token, "a call is 'leaf' or 'host', not both");
  }

  TokenStream& tokens_;
  const Module& module_;
  const Declarations& declarations_;
  Instruction& instruction_;
  Node& node_;
  unsigned attributes_ = 0;  // A bit for each that has been read.
};

}  // namespace

Instruction readInstruction(TokenStream& tokens, const Module& module,
                            const Declarations& declarations) {
  Instruction instruction;
  InstructionReader(tokens, module, declarations, instruction).run();
  return instruction;
}

}  // namespace weir::text
