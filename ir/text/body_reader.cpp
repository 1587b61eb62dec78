// Blocks may be written in any order, but a literal takes its type from values defined elsewhere.
// So the blocks are read along the control flow, which reaches a definition before its uses.
#include "ir/text/body_reader.h"

#include <fmt/core.h>

#include "ir/analysis/cfg.h"
#include "ir/analysis/verifier.h"
#include "ir/graph/builder.h"
#include "ir/graph/signature.h"
#include "ir/name_table.h"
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
    blocks_.add(tokens_.position());
    unsigned lines = 0;
    for (tokens_.skipNewlines(); !tokens_.peek().is('}'); tokens_.skipNewlines()) {
      if (atLabel()) {
        readLabel(function_.addRegion());
        blocks_.add(tokens_.position());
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
    if (!labels_.try_emplace(label.text, region).second) {
      fail(label, fmt::format("label '{}' is already defined", label.text));
    }
    function_[region].name = function_.addName(label.text);
    if (tokens_.peek().is('(')) {
      const auto parameters = readParameters(tokens_);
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
    if (!values_.try_emplace(name.text, Value{id, region}).second) {
      fail(name, fmt::format("value '{}' is already defined", name.text));
    }
    function_[id].name = function_.addName(name.name());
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
      if (atEnd) tokens_.unexpected("'jump', 'branch' or 'return' to end the block");
      if (!isOpen) tokens_.unexpected("a label or '}' after the end of the block");
      Instruction instruction = readInstruction(tokens_, module_, declarations_);
      build(instruction);
      isOpen = !isTerminator(instruction.node.op);
    }
  }

  [[noreturn]] static void failNotDominated(const Token& use) {
    fail(use, fmt::format("the definition of '{}' does not dominate this use", use.text));
  }

  NodeId lookUp(const Token& name) {
    const auto found = values_.find(name.text);
    if (found == values_.end()) {
      for (size_t at = body_.position; at < end_; ++at) {
        if (tokens_.at(at).text == name.text && tokens_.at(at + 1).is('=')) failNotDominated(name);
      }
      fail(name, fmt::format("unknown value '{}'", name.text));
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
    return builder_.constant(type, literalValue(*operand.token, type));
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

    const Signature signature(module_, function_, node);
    if (const auto error = signature.checkCount(operands.size())) fail(opcode, error->message);
    const Type generic = signature.genericType(types);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (inputs[i] != NodeId::None) continue;
      types[i] = signature.literalType(i, generic);
      if (types[i] == Type::Void) {
        fail(*operands[i].token,
             fmt::format("nothing gives '{0}' a type; write it with one, as in 'const.i64 {0}'",
                         operands[i].token->text));
      }
      inputs[i] = valueOf(operands[i], types[i]);
    }
    if (const auto error = signature.check(types)) {
      fail(error->operand < operands.size() ? *operands[error->operand].token : opcode,
           error->message);
    }
    if (function_.stage > lastStageOf(node)) {
      fail(opcode, fmt::format("'{}' must be lowered before stage '{}'", opcode.text,
                               nameIn(kStageNames, function_.stage)));
    }

    node.type = signature.resultType(generic);
    const NodeId id = builder_.emit(node, inputs);
    if (instruction.result != nullptr) {
      if (node.type == Type::Void) {
        fail(*instruction.result, fmt::format("this '{}' gives no value", opcode.text));
      }
      define(*instruction.result, id, builder_.region());
    }
    for (const Target& target : instruction.targets) addEdge(id, target);
  }

  void addEdge(NodeId terminator, const Target& target) {
    const Token& label = *target.label;
    const auto found = labels_.find(label.text);
    if (found == labels_.end()) fail(label, fmt::format("unknown label '{}'", label.text));
    if (found->second == Function::kEntry) found->second = detachEntry();
    const RegionId region = found->second;

    const size_t count = function_[region].phis.size();
    if (target.arguments.size() != count) {
      fail(label, fmt::format("'{}' takes {} argument{}, not {}", label.text, count,
                              count == 1 ? "" : "s", target.arguments.size()));
    }
    llvm::SmallVector<NodeId, 4> arguments;
    for (size_t i = 0; i < count; ++i) {
      const Type type = function_[function_[region].phis[i]].type;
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
};

}  // namespace

void readBody(TokenStream& tokens, Module& module, const Declarations& declarations,
              const PendingBody& body) {
  BodyReader(tokens, module, declarations, body).run();
}

}  // namespace weir::text
