// A function as its builder was told it, before it becomes a graph.
//
// The graph is made only once the whole control flow is known. So blocks may come in any order and
// need no sealing, unreachable code costs nothing, and the folder sees only well-formed code, with
// each variable already replaced by its value.
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "ir/graph/function.h"

namespace weir::recording {

/// An instruction, and its result.
enum class StepId : uint32_t { None };

/// Op::Forward is a copy: a read or a write of a variable. Op::Phi is a block's parameter or, with
/// an operand for each predecessor, a merge of a variable.
struct Step {
  Op op = Op::Dead;
  Type type = Type::Void;
  Type storage = Type::Void;
  uint8_t variant = 0;
  uint32_t line = 0;
  int64_t immediate = 0;
  uint32_t firstOperand = 0;
  uint32_t operandCount = 0;
  RegionId block = RegionId::None;  // None for a value that is at hand everywhere.
  StepId next = StepId::None;
};

struct RecordedEdge {
  RegionId to;
  uint32_t firstArgument;  // Among the operands; there is one for each parameter of the block.
};

/// It becomes the region with the same id. A guard or a catching call ends one and starts another,
/// although the user sees a single block.
struct RecordedBlock {
  StepId first = StepId::None;
  StepId last = StepId::None;
  uint32_t firstParameter = 0;
  uint32_t parameterCount = 0;
  uint32_t firstEdge = 0;
  uint32_t edgeCount = 0;
  RegionId head = RegionId::None;  // The block as the user knows it.
  RegionId tail = RegionId::None;  // For a head: the part that is being filled.
  NameId name = NameId::None;

  StepId parameter(uint32_t index) const { return static_cast<StepId>(firstParameter + index); }
};

/// The accesses of one variable form a list, in the order in which they were made.
struct VariableAccess {
  StepId step;
  uint32_t next;  // 0 at the end.
  bool isWrite;
};

struct RecordedVariable {
  Type type;
  uint32_t firstAccess = 0;
  uint32_t lastAccess = 0;
  StepId value = StepId::None;  // As of the last access.
};

struct Recording {
  llvm::ArrayRef<StepId> operandsOf(const Step& step) const {
    return llvm::ArrayRef(operands).slice(step.firstOperand, step.operandCount);
  }
  llvm::ArrayRef<RecordedEdge> edgesOf(RegionId block) const {
    return llvm::ArrayRef(edges).slice(blocks[block].firstEdge, blocks[block].edgeCount);
  }
  bool isTerminated(RegionId block) const { return isTerminator(steps[blocks[block].last].op); }

  /// Adds a step that is in no block's list, with room for its operands.
  StepId addStep(Step step) {
    step.firstOperand = static_cast<uint32_t>(operands.size());
    operands.resize(operands.size() + step.operandCount);
    return steps.add(step);
  }

  IdVector<StepId, Step> steps{1};
  IdVector<RegionId, RecordedBlock> blocks{1};
  std::vector<StepId> operands;
  std::vector<RecordedEdge> edges;
  std::vector<RecordedVariable> variables;
  std::vector<VariableAccess> accesses{1};
};

}  // namespace weir::recording
