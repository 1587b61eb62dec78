// Makes the edges first, then the phis, and then the nodes in reverse postorder, which reaches each
// definition before the uses that it dominates.
#include "jit/api/recording/build_graph.h"

#include "ir/analysis/node_shapes.h"
#include "ir/graph/builder.h"
#include "jit/api/recording/resolve_variables.h"

namespace weir::recording {
namespace {

/// Adds the edges of the blocks that can be reached. The other regions stay empty, as if removed.
void connectBlocks(const Recording& recording, Function& function) {
  while (function.regionCount() < recording.blocks.size()) {
    function.addRegion(recording.blocks[static_cast<RegionId>(function.regionCount())].name);
  }
  llvm::SmallVector<RegionId, 32> pending{Function::kEntry};
  while (!pending.empty()) {
    const RegionId block = pending.pop_back_val();
    if (!recording.isTerminated(block)) throw Flaw{block};
    for (const RecordedEdge& edge : recording.edgesOf(block)) {
      if (function[edge.to].predecessors.empty()) pending.push_back(edge.to);
      function.addEdge(block, edge.to);
    }
  }
}

class GraphBuilder {
 public:
  GraphBuilder(const Module& module, Recording& recording, Function& function)
      : module_(module),
        recording_(recording),
        function_(function),
        builder_(function),
        cfg_(function),
        merges_(resolveVariables(recording, function, cfg_)),
        nodes_(recording.steps.size()) {}

  void run() {
    for (const RegionId block : cfg_.order()) addParameters(block);
    for (const StepId merge : merges_) {
      nodes_[merge] = function_.addPhi(recording_.steps[merge].block, recording_.steps[merge].type);
    }
    for (const RegionId block : cfg_.order()) addNodes(block);
    for (const StepId merge : merges_) {
      uint32_t edge = 0;
      for (const StepId value : recording_.operandsOf(recording_.steps[merge])) {
        const NodeId input = nodeOf(value);
        function_.inputs(nodes_[merge])[edge++] = input;
      }
    }
  }

 private:
  void addParameters(RegionId id) {
    const RecordedBlock& block = recording_.blocks[id];
    for (uint32_t i = 0; i < block.parameterCount; ++i) {
      const StepId parameter = block.parameter(i);
      nodes_[parameter] = id == Function::kEntry
                              ? function_.parameter(i)
                              : function_.addPhi(id, recording_.steps[parameter].type);
    }
  }

  void addNodes(RegionId block) {
    builder_.appendTo(block);
    for (StepId id = recording_.blocks[block].first; id != StepId::None;) {
      const Step& step = recording_.steps[id];
      inputs_.clear();
      for (const StepId operand : recording_.operandsOf(step)) inputs_.push_back(use(id, operand));
      nodes_[id] = step.op == Op::Forward ? inputs_[0] : emit(step, inputs_);
      checkShape(id, step);
      id = step.next;
    }
    uint32_t successor = 0;
    for (const RecordedEdge& edge : recording_.edgesOf(block)) {
      const uint32_t position = function_[block].successors[successor++].index;
      for (uint32_t i = 0; i < recording_.blocks[edge.to].parameterCount; ++i) {
        const NodeId argument =
            use(recording_.blocks[block].last, recording_.operands[edge.firstArgument + i]);
        function_.inputs(function_[edge.to].phis[i])[position] = argument;
      }
    }
  }

  // Calls and terminators have the right shape by construction. The rest may need what the model
  // lacks.
  void checkShape(StepId id, const Step& step) const {
    if (!isPinned(step.op) || isCall(step.op) || isTerminator(step.op)) return;
    const std::string_view problem = shapeProblemOf(module_, function_, nodes_[id]);
    if (!problem.empty()) throw Flaw{step.block, id, StepId::None, problem};
  }

  // Within a block the order is right, as a value exists before anyone can name it.
  NodeId use(StepId user, StepId value) {
    const RegionId here = builder_.region();
    const RegionId home = recording_.steps[value].block;
    if (home != here && home != RegionId::None && !cfg_.dominates(home, here)) {
      throw Flaw{here, user, value};
    }
    return nodeOf(value);
  }

  // A value that belongs to no block is made when it is first needed.
  NodeId nodeOf(StepId id) {
    if (nodes_[id] == NodeId::None) nodes_[id] = emit(recording_.steps[id], {});
    return nodes_[id];
  }

  NodeId emit(const Step& step, llvm::ArrayRef<NodeId> inputs) {
    return builder_.emit({.op = step.op,
                          .type = step.type,
                          .storage = step.storage,
                          .variant = step.variant,
                          .immediate = step.immediate,
                          .line = step.line},
                         inputs);
  }

  const Module& module_;
  const Recording& recording_;
  Function& function_;
  Builder builder_;
  Cfg cfg_;
  std::vector<StepId> merges_;
  IdVector<StepId, NodeId> nodes_;
  llvm::SmallVector<NodeId, 8> inputs_;
};

}  // namespace

std::optional<Flaw> buildGraph(const Module& module, Recording& recording, Function& function) {
  try {
    function.reserve(recording.steps.size(), recording.blocks.size());
    connectBlocks(recording, function);
    GraphBuilder(module, recording, function).run();
    return std::nullopt;
  } catch (const Flaw& flaw) {
    return flaw;
  }
}

}  // namespace weir::recording
