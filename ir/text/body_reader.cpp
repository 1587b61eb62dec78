// Blocks may be written in any order, but a literal takes its type from values defined elsewhere.
// So the blocks are read along the control flow, which reaches a definition before its uses.
#include "ir/text/body_reader.h"

#include <unordered_set>

#include <fmt/core.h>

#include "ir/analysis/cfg.h"
#include "ir/analysis/node_shapes.h"
#include "ir/analysis/verifier.h"
#include "ir/graph/frame_state.h"
#include "ir/graph/signature.h"
#include "ir/text/instruction_reader.h"

namespace weir::text {
namespace {

class BodyReader {
 public:
  BodyReader(TokenStream& tokens, Module& module, const Declarations& declarations,
             const PendingBody& body)
      : tokens_(tokens),
        module_(module),
        declarations_(declarations),
        body_(body),
        function_(module[body.function]),
        builder_(function_, Folding::Off) {}

  void run() {
    findBlocks();
    for (const RegionId root : IdRange<RegionId>(1, blocks_.size())) {
      enqueue(root);
      while (!pending_.empty()) readBlock(pending_.pop_back_val());
    }
    for (const auto& [id, opcode] : unfinished_) checkShape(id, *opcode);
    const Cfg cfg(function_);
    for (const Use& use : distantUses_) {
      if (cfg.isReachable(use.from) && !cfg.dominates(use.definedIn, use.from)) {
        failNotDominated(*use.token);
      }
    }
    for (const RegionId region : function_.regionIds()) {
      if (!cfg.isReachable(region)) function_.removeRegion(region);
    }
  }

 private:
  struct Block {
    size_t position = 0;
    bool isQueued = false;
  };
  struct Value {
    NodeId node;
    RegionId region;
  };
  struct Use {
    const Token* token;
    RegionId definedIn;
    RegionId from;
  };

  bool atLabel() const {
    return tokens_.peek().kind == TokenKind::Word &&
           (tokens_.peekSecond().is(':') || tokens_.peekSecond().is('('));
  }

  void findBlocks() {
    defineParameters(body_.parameters, Function::kEntry);
    tokens_.seek(body_.position);
    tokens_.skipNewlines();
    if (atLabel()) readLabel(Function::kEntry);
    blocks_.add();
    blocks_.add({tokens_.position()});
    unsigned lines = 0;
    for (tokens_.skipNewlines(); !tokens_.peek().is('}'); tokens_.skipNewlines()) {
      if (atLabel()) {
        readLabel(function_.addRegion());
        blocks_.add({tokens_.position()});
      }
      while (!tokens_.atLineEnd()) tokens_.take();
      ++lines;
    }
    end_ = tokens_.position();
    values_.reserve(lines);
    function_.reserve(size_t{lines} * 2, 0);
  }

  void readLabel(RegionId region) {
    const Token& label = tokens_.take();
    const std::string_view name = tokens_.nameOf(label);
    if (!labels_.try_emplace(name, region).second) {
      fail(label, fmt::format("label '{}' is already defined", label.text));
    }
    function_[region].name = function_.addName(name);
    if (tokens_.peek().is('(')) {
      const auto parameters = readParameters(tokens_, limits::kListItems);
      if (region == Function::kEntry && !parameters.empty()) {
        fail(*parameters[0].name, "the entry block has only the function's parameters");
      }
      for (const Parameter& parameter : parameters) function_.addPhi(region, parameter.type);
      defineParameters(parameters, region);
    }
    tokens_.expect(':');
  }

  void defineParameters(llvm::ArrayRef<Parameter> parameters, RegionId region) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      define(*parameters[i].name, function_[region].phis[i], region);
    }
  }

  void define(const Token& name, NodeId id, RegionId region) {
    const std::string_view text = tokens_.nameOf(name);
    if (!values_.try_emplace(text, Value{id, region}).second) {
      fail(name, fmt::format("value '{}' is already defined", name.text));
    }
    function_[id].name = function_.addName(text);
    function_[id].line = name.line;
  }

  void enqueue(RegionId region) {
    if (blocks_.covers(region) && !std::exchange(blocks_[region].isQueued, true)) {
      pending_.push_back(region);
    }
  }

  void readBlock(RegionId region) {
    tokens_.seek(blocks_[region].position);
    builder_.appendTo(region);
    for (bool isOpen = true;;) {
      tokens_.skipNewlines();
      const bool atEnd = atLabel() || tokens_.peek().is('}');
      if (atEnd && !isOpen) return;
      if (atEnd) tokens_.unexpected("a terminator, such as 'jump' or 'return', to end the block");
      if (!isOpen) tokens_.unexpected("a label or '}' after the end of the block");
      Instruction instruction = readInstruction(tokens_, module_, declarations_);
      build(instruction);
      isOpen = !isTerminator(instruction.node.op) || instruction.isGuard;
    }
  }

  void checkCatching(Op op, const Token& opcode) {
    if (function_.stage != Stage::Source || !isPinned(op)) return;
    const bool follows = function_[function_[builder_.region()].last].catches();
    if (follows == (op == Op::Caught)) return;
    fail(opcode, follows ? "expected 'caught' after a call that catches"
                         : "'caught' must come straight after a call that catches");
  }

  [[noreturn]] static void failNotDominated(const Token& use) {
    fail(use, fmt::format("the definition of '{}' does not dominate this use", use.text));
  }

  NodeId lookUp(const Token& name) {
    const std::string_view text = tokens_.nameOf(name);
    const auto found = values_.find(text);
    if (found == values_.end()) {
      Suggestion suggestion(text);
      for (size_t at = body_.position; at < end_; ++at) {
        if (tokens_.at(at).kind != TokenKind::Value || !tokens_.at(at + 1).is('=')) continue;
        const std::string_view defined = tokens_.nameOf(tokens_.at(at));
        if (defined == text) failNotDominated(name);
        suggestion.consider(defined);
      }
      for (const auto& known : values_) suggestion.consider(known.first);
      failUnknown(name.text, "value", suggestion.text());
    }
    const Value& value = found->second;
    if (value.region != builder_.region() && value.region != Function::kEntry) {
      distantUses_.push_back({&name, value.region, builder_.region()});
    }
    return value.node;
  }

  /// None for a literal whose type is still unknown.
  NodeId valueOf(const Operand& operand, Type fallback = Type::Void) {
    if (operand.token->kind == TokenKind::Value) return lookUp(*operand.token);
    const Type type = operand.type != Type::Void ? operand.type : fallback;
    if (type == Type::Void) return NodeId::None;
    return builder_.constant(type, tokens_.valueOf(*operand.token, type));
  }

  [[noreturn]] static void failUntyped(const Token& literal) {
    fail(literal,
         fmt::format("nothing gives '{0}' a type; write it with one, as in 'const.{1} {0}'",
                     literal.text, literal.isWord("null") ? "ref" : "i64"));
  }

  void build(Instruction& instruction) {
    Node& node = instruction.node;
    const Token& opcode = *instruction.opcode;
    const Operands& operands = instruction.operands;
    llvm::SmallVector<NodeId, 4> inputs;
    llvm::SmallVector<Type, 4> types;
    for (const Operand& operand : operands) {
      inputs.push_back(valueOf(operand));
      types.push_back(function_[inputs.back()].type);
    }
    if ((node.op == Op::Div || node.op == Op::Rem) && llvm::any_of(types, isFloat)) {
      node = {.op = node.op == Op::Div ? Op::FloatDiv : Op::FloatRem, .line = node.line};
    }
    checkCatching(node.op, opcode);

    const Signature signature(module_, function_, node);
    if (const auto error = signature.checkCount(operands.size())) fail(opcode, error->message);
    if (node.op == Op::Call) checkArgumentCount(instruction);
    const Type generic = signature.genericType(types);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (inputs[i] != NodeId::None) continue;
      types[i] = signature.literalType(i, generic);
      if (types[i] == Type::Void) failUntyped(*operands[i].token);
      inputs[i] = valueOf(operands[i], types[i]);
    }
    if (const auto error = signature.check(types)) {
      fail(error->operand < operands.size() ? *operands[error->operand].token : opcode,
           error->message);
    }
    node.type = signature.resultType(generic);
    if (function_.stage > lastStageOf(node)) {
      fail(opcode, fmt::format("'{}' must be lowered before stage '{}'", opcode.text,
                               nameIn(kStageNames, function_.stage)));
    }

    if (instruction.isGuard) {
      node.setProbability(1 - kRarely, true);
    } else {
      appendFrames(instruction, inputs);
    }
    if (isMultiway(node.op)) appendCases(instruction, generic, inputs);
    builder_.setLine(node.line);
    const NodeId id = builder_.emit(node, inputs);
    if (instruction.result != nullptr) {
      if (node.type == Type::Void) {
        fail(*instruction.result, fmt::format("this '{}' gives no value", opcode.text));
      }
      define(*instruction.result, id, builder_.region());
    }
    // The rules for these look at what follows: the edges, or the `caught`.
    if (isMultiway(node.op) || node.catches()) {
      unfinished_.emplace_back(id, &opcode);
    } else {
      checkShape(id, opcode);
    }
    if (instruction.isGuard) return finishGuard(instruction);
    if (node.catches() && !instruction.targets.empty()) return finishCatch(instruction.targets[0]);
    for (const Target& target : instruction.targets) addEdge(id, target);
  }

  void checkShape(NodeId id, const Token& opcode) const {
    const std::string_view problem = shapeProblemOf(module_, function_, id);
    if (!problem.empty()) fail(opcode, fmt::format("this '{}' {}", opcode.text, problem));
  }

  // The signature lets any operands follow the arguments, as they may be state.
  void checkArgumentCount(const Instruction& call) const {
    const size_t count = module_[call.node.callee()].parameterTypes().size();
    if (call.operands.size() == count) return;
    fail(*call.opcode, fmt::format("'call' takes {} operand{} here, not {}", count,
                                   count == 1 ? "" : "s", call.operands.size()));
  }

  void appendFrames(const Instruction& instruction, llvm::SmallVectorImpl<NodeId>& inputs) {
    for (const Frame& frame : instruction.frames) {
      llvm::SmallVector<NodeId, 8> values;
      for (const Operand& operand : frame.values) {
        values.push_back(valueOf(operand));
        if (values.back() == NodeId::None) failUntyped(*operand.token);
      }
      appendFrame(builder_, {frame.id, values}, inputs);
    }
  }

  void appendCases(const Instruction& instruction, Type type,
                   llvm::SmallVectorImpl<NodeId>& inputs) {
    std::unordered_set<int64_t> seen;
    for (const Token* token : instruction.cases) {
      const int64_t value = tokens_.valueOf(*token, type);
      if (!seen.insert(value).second) fail(*token, fmt::format("case {} is given twice", value));
      inputs.push_back(builder_.constant(type, value));
    }
    for (const double probability : instruction.probabilities) {
      inputs.push_back(builder_.constant(Type::F64, std::bit_cast<int64_t>(probability)));
    }
  }

  /// Adds an edge from the current region to a new one.
  RegionId addSuccessor() {
    const RegionId region = function_.addRegion();
    function_.addEdge(builder_.region(), region);
    return region;
  }

  void finishGuard(const Instruction& guard) {
    llvm::SmallVector<NodeId, 8> frames;
    appendFrames(guard, frames);
    const RegionId rest = addSuccessor();
    builder_.appendTo(addSuccessor());
    builder_.emit({.op = Op::Exit}, frames);
    builder_.appendTo(rest);
  }

  void finishCatch(const Target& handler) {
    if (function_.stage > lastStageOf({.op = Op::Caught})) {
      fail(*handler.label, "'catch' must be lowered before stage 'expanded'");
    }
    const NodeId exception = builder_.emit({.op = Op::Caught, .type = Type::Ref});
    const NodeId null = builder_.constant(Type::Ref, 0);
    builder_.branch(builder_.compare(Condition::Ne, exception, null), kRarely);
    addEdge(function_[builder_.region()].last, handler, exception);
    builder_.appendTo(addSuccessor());
  }

  void addEdge(NodeId terminator, const Target& target, NodeId exception = NodeId::None) {
    const Token& label = *target.label;
    RegionId region = text::lookUp(tokens_, labels_, label, label.text, "label");
    if (region == Function::kEntry) region = labels_[tokens_.nameOf(label)] = detachEntry();

    llvm::SmallVector<NodeId, 4> arguments;
    llvm::ArrayRef<NodeId> phis = function_[region].phis;
    if (exception != NodeId::None) {
      if (phis.empty() || function_[phis.front()].type != Type::Ref) {
        fail(label, fmt::format("the first parameter of '{}' must be a ref, for the exception",
                                label.text));
      }
      arguments.push_back(exception);
      phis = phis.drop_front();
    }
    const size_t count = phis.size();
    if (target.arguments.size() != count) {
      fail(label,
           fmt::format("'{}' takes {} argument{}{}, not {}", label.text, count,
                       count == 1 ? "" : "s", arguments.empty() ? "" : " after the exception",
                       target.arguments.size()));
    }
    for (size_t i = 0; i < count; ++i) {
      const Type type = function_[phis[i]].type;
      arguments.push_back(valueOf(target.arguments[i], type));
      if (const Type actual = function_[arguments.back()].type; actual != type) {
        fail(*target.arguments[i].token,
             fmt::format("expected {}, found {}", typeName(type), typeName(actual)));
      }
    }
    function_.addEdge(function_[terminator].control, region, arguments);
    enqueue(region);
  }

  // The entry region has no predecessors, so a first block that is jumped to moves out of it.
  RegionId detachEntry() {
    const RegionId block = function_.splitBefore(function_[Function::kEntry].first);
    function_[Function::kEntry].name = NameId::None;
    Builder(function_).jump(block);
    return block;
  }

  TokenStream& tokens_;
  const Module& module_;
  const Declarations& declarations_;
  const PendingBody& body_;
  Function& function_;
  Builder builder_;
  size_t end_ = 0;
  IdVector<RegionId, Block> blocks_;
  NameMap<RegionId> labels_;
  NameMap<Value> values_;
  llvm::SmallVector<RegionId, 16> pending_;
  std::vector<Use> distantUses_;
  std::vector<std::pair<NodeId, const Token*>> unfinished_;
};

}  // namespace

void readBody(TokenStream& tokens, Module& module, const Declarations& declarations,
              const PendingBody& body) {
  BodyReader(tokens, module, declarations, body).run();
}

}  // namespace weir::text
