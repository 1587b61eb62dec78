#include "ir/graph/builder.h"

#include "ir/graph/evaluate.h"
#include "ir/graph/peepholes.h"

namespace weir {

// The model has mostly just been written, field by field. Copying it whole would stall on those
// stores.
NodeId Builder::emit(const Node& model, llvm::ArrayRef<NodeId> inputs) {
  const bool fitsInline = inputs.size() <= Node::kInlineInputs;
  const auto count = static_cast<uint32_t>(fitsInline ? inputs.size() : 0);
  const auto input = [&](uint32_t i) {
    return i < count ? function_.resolve(inputs[i]) : NodeId::None;
  };
  const auto describe = [&] {
    return Node{.op = model.op,
                .type = model.type,
                .storage = model.storage,
                .variant = model.variant,
                .inputCount = count,
                .immediate = model.immediate,
                .in = {input(0), input(1), input(2)},
                .line = model.line == 0 ? line_ : model.line,
                .name = model.name};
  };
  const Op op = model.op;
  if (folding_ == Folding::On && !isPinned(op)) {
    Node node = describe();
    return emitPure(node);
  }
  const NodeId id = function_.addNode(describe());
  if (!isPinned(op)) return id;
  if (!fitsInline) function_.setInputs(id, inputs);
  function_.link(id, region_, before_);
  if (folding_ == Folding::On && isRawAccess(op)) foldAddress(function_, id);
  return id;
}

NodeId Builder::emitPure(Node& node) {
  if (folding_ == Folding::Off) return function_.addNode(node);
  if (node.inputCount != 0) {
    if (const NodeId folded = fold(*this, node); folded != NodeId::None) return folded;
  }
  NodeId& known = function_.numbered(node);
  if (known == NodeId::None) known = function_.addNode(node);
  return known;
}

NodeId Builder::refold(NodeId id) {
  Node node = function_[id];
  if (node.inputCount != 0) {
    line_ = node.line;
    if (const NodeId folded = fold(*this, node); folded != NodeId::None) return folded;
  } else {
    node.name = NameId::None;  // One constant now serves every place that has its value.
  }
  function_[id] = node;
  NodeId& known = function_.numbered(node);
  if (known == NodeId::None) known = id;
  return known;
}

NodeId Builder::constant(Type type, int64_t value) {
  Node node{.op = Op::Const, .type = type, .immediate = normalize(type, value)};
  return emitPure(node);
}

NodeId Builder::binary(Op op, NodeId left, int64_t right) {
  Type type = function_[left].type;
  if (type == Type::Ptr) type = Type::I64;
  if (infoOf(op).operands[1] == 'c') type = Type::I32;
  return binary(op, left, constant(type, right));
}

NodeId Builder::compare(Condition condition, NodeId left, NodeId right) {
  return emit({.op = Op::Cmp, .type = Type::Bool, .variant = static_cast<uint8_t>(condition)},
              {left, right});
}

NodeId Builder::select(NodeId condition, NodeId ifTrue, NodeId ifFalse) {
  return emit({.op = Op::Select, .type = function_[ifTrue].type}, {condition, ifTrue, ifFalse});
}

NodeId Builder::stateTest(StateMask mask) {
  const NodeId state = emit({.op = Op::GcState, .type = Type::I32});
  return emit({.op = Op::GcTest, .type = Type::Bool, .immediate = mask}, state);
}

NodeId Builder::loadRaw(Type storage, NodeId base, int64_t offset) {
  return emit(
      {.op = Op::LoadRaw, .type = loadedType(storage), .storage = storage, .immediate = offset},
      base);
}

void Builder::storeRaw(Type storage, NodeId base, int64_t offset, NodeId value) {
  emit({.op = Op::StoreRaw, .storage = storage, .immediate = offset}, {base, value});
}

void Builder::fillRaw(Type storage, NodeId base, int64_t offset, NodeId value, NodeId count,
                      NodeId index, unsigned indexShift) {
  Node node{.op = Op::FillRaw, .storage = storage, .immediate = offset};
  if (index == NodeId::None) {
    emit(node, {base, value, count});
  } else {
    node.variant = static_cast<uint8_t>(indexShift);
    emit(node, {base, value, count, index});
  }
}

void Builder::jump(RegionId target, llvm::ArrayRef<NodeId> arguments) {
  emit({.op = Op::Jump});
  function_.addEdge(region_, target, arguments);
}

void Builder::branch(NodeId condition, std::optional<double> probability) {
  Node node{.op = Op::Branch};
  node.setProbability(probability.value_or(0.5), probability.has_value());
  emit(node, condition);
}

void Builder::branch(NodeId condition, RegionId ifTrue, RegionId ifFalse,
                     std::optional<double> probability) {
  branch(condition, probability);
  function_.addEdge(region_, ifTrue);
  function_.addEdge(region_, ifFalse);
}

}  // namespace weir
