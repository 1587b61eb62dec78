#pragma once

#include <optional>

#include "ir/graph/function.h"

namespace weir {

enum class Folding : bool { Off, On };

/// Adds nodes to a function. With folding on, a pure node is simplified and value-numbered as it
/// is built, so the result may be a node that already exists.
class Builder {
 public:
  explicit Builder(Function& function, Folding folding = Folding::On)
      : function_(function), folding_(folding) {}

  Function& function() const { return function_; }

  /// Pinned nodes now go to the end of `region`.
  void appendTo(RegionId region) {
    region_ = region;
    before_ = NodeId::None;
  }
  /// Pinned nodes now go before `id`, and take its line.
  void insertBefore(NodeId id) {
    region_ = function_[id].control;
    before_ = id;
    line_ = function_[id].line;
  }
  void insertAfter(NodeId id) {
    insertBefore(id);
    before_ = function_[id].next;
  }
  void setLine(uint32_t line) { line_ = line; }
  RegionId region() const { return region_; }

  /// Builds any node from its opcode, types, variant, immediate and name.
  NodeId emit(const Node& model, llvm::ArrayRef<NodeId> inputs = {});

  NodeId constant(Type type, int64_t value);
  NodeId thread() { return emit({.op = Op::Thread, .type = Type::Ptr}); }
  NodeId unary(Op op, Type type, NodeId input) { return emit({.op = op, .type = type}, input); }
  NodeId binary(Op op, NodeId left, NodeId right) {
    return emit({.op = op, .type = function_[left].type}, {left, right});
  }
  /// `left op right`, with the constant typed as the opcode needs.
  NodeId binary(Op op, NodeId left, int64_t right);
  NodeId compare(Condition condition, NodeId left, NodeId right);
  NodeId select(NodeId condition, NodeId ifTrue, NodeId ifFalse);
  NodeId stateTest(StateMask mask);
  NodeId loadRaw(Type storage, NodeId base, int64_t offset);
  void storeRaw(Type storage, NodeId base, int64_t offset, NodeId value);
  /// Stores `value` in `count` (an i64) adjacent places, of which the first is naturally aligned.
  /// It never reaches a safepoint.
  void fillRaw(Type storage, NodeId base, int64_t offset, NodeId value, NodeId count,
               NodeId index = NodeId::None, unsigned indexShift = 0);

  void jump(RegionId target, llvm::ArrayRef<NodeId> arguments = {});
  /// Ends the region; the caller adds its two edges, the one taken on true first.
  void branch(NodeId condition, std::optional<double> probability = std::nullopt);
  void branch(NodeId condition, RegionId ifTrue, RegionId ifFalse,
              std::optional<double> probability = std::nullopt);

  /// Simplifies and value-numbers a pure node again, after its inputs have changed.
  NodeId refold(NodeId id);

 private:
  NodeId emitPure(Node& node);

  Function& function_;
  Folding folding_;
  RegionId region_ = Function::kEntry;
  NodeId before_ = NodeId::None;
  uint32_t line_ = 0;
};

}  // namespace weir
