// What a side exit hands to the embedder.
//
// A frame is a run of operands: its id (an i64 constant), its number of values (an i32 constant),
// and the values. An `exit` has one or more frames, the innermost first. A `call` may have frames
// after its arguments, as its state: inlining appends them to the exits of the callee, and they are
// dropped once inlining is over.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "ir/graph/builder.h"
#include "ir/graph/module.h"

namespace weir {

/// How often a `guard` fails, or a call with `catch` catches something.
inline constexpr double kRarely = 1.0 / (1 << 16);

struct FrameState {
  uint64_t id;
  llvm::ArrayRef<NodeId> values;
};

/// The operands of a node that are frames. Empty unless it is an exit or a call with state.
inline llvm::ArrayRef<NodeId> stateOperands(const Module& module, const Function& function,
                                            NodeId id) {
  const Node& node = function[id];
  if (node.op == Op::Exit) return function.inputs(id);
  if (node.op != Op::Call) return {};
  return function.inputs(id).drop_front(module[node.callee()].parameterTypes().size());
}

inline llvm::SmallVector<FrameState, 2> framesIn(const Function& function,
                                                 llvm::ArrayRef<NodeId> operands) {
  llvm::SmallVector<FrameState, 2> frames;
  while (!operands.empty()) {
    const auto count = static_cast<size_t>(function[operands[1]].immediate);
    frames.push_back(
        {static_cast<uint64_t>(function[operands[0]].immediate), operands.slice(2, count)});
    operands = operands.drop_front(2 + count);
  }
  return frames;
}

inline void appendFrame(Builder& builder, FrameState frame,
                        llvm::SmallVectorImpl<NodeId>& operands) {
  operands.push_back(builder.constant(Type::I64, static_cast<int64_t>(frame.id)));
  operands.push_back(builder.constant(Type::I32, static_cast<int64_t>(frame.values.size())));
  operands.append(frame.values.begin(), frame.values.end());
}

/// Does nothing unless the node is a call with state.
inline void dropState(const Module& module, Function& function, NodeId id) {
  if (function[id].op != Op::Call) return;
  if (const size_t count = stateOperands(module, function, id).size(); count != 0) {
    function.setInputs(id, llvm::SmallVector<NodeId, 8>(function.inputs(id).drop_back(count)));
  }
}

}  // namespace weir
