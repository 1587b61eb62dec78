// SSA construction after Braun et al., one variable at a time.
//
// A read that no write in its own block precedes searches backwards, on an explicit stack, until
// each path meets a write or the entry. A block gets a phi if its predecessors disagree, or if the
// search comes round a cycle to it. Either way its value is what arrives on each edge, which is
// right for any control flow, reducible or not. The search visits only the blocks where the
// variable is live, each once. A phi that a cycle made needless is left to the simplifier.
#include "jit/api/recording/resolve_variables.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::recording {
namespace {

class Resolver {
 public:
  Resolver(Recording& recording, const Function& flow, const Cfg& cfg)
      : recording_(recording), flow_(flow), cfg_(cfg), facts_(flow.regionCount()) {}

  std::vector<StepId> run() {
    for (const RecordedVariable& variable : recording_.variables) resolve(variable);
    return std::move(phis_);
  }

 private:
  struct Facts {
    uint32_t round = 0;  // The rest is about an earlier variable unless this is the current round.
    bool isVisited = false;
    StepId atStart = StepId::None;  // None while the search is still among its predecessors.
    StepId lastWrite = StepId::None;
  };

  Facts& factsOf(RegionId block) {
    Facts& facts = facts_[block];
    if (facts.round != round_) facts = {.round = round_};
    return facts;
  }

  void resolve(const RecordedVariable& variable) {
    ++round_;
    type_ = variable.type;
    exposed_.clear();
    StepId write = StepId::None;
    uint32_t writes = 0;
    for (uint32_t at = variable.firstAccess; at != 0; at = recording_.accesses[at].next) {
      const VariableAccess& access = recording_.accesses[at];
      const RegionId block = recording_.steps[access.step].block;
      if (!cfg_.isReachable(block)) continue;
      StepId& lastWrite = factsOf(block).lastWrite;
      if (access.isWrite) {
        write = lastWrite = access.step;
        ++writes;
      } else if (lastWrite != StepId::None) {
        operandOf(access.step, 0) = lastWrite;
      } else {
        exposed_.push_back(access.step);
      }
    }
    const RegionId home = recording_.steps[write].block;
    for (const StepId read : exposed_) {
      const RegionId block = recording_.steps[read].block;
      const bool hasOneValue = writes == 1 && home != block && cfg_.dominates(home, block);
      const StepId value = hasOneValue ? write : valueAtStart(block);
      operandOf(read, 0) = value;
    }
  }

  StepId& operandOf(StepId step, uint32_t index) {
    return recording_.operands[recording_.steps[step].firstOperand + index];
  }

  StepId valueAtStart(RegionId start) {
    visit(start);
    while (!stack_.empty()) {
      auto& [block, visited] = stack_.back();
      if (visited == flow_[block].predecessors.size()) {
        settle(stack_.pop_back_val().first);
        continue;
      }
      const RegionId predecessor = flow_[block].predecessors[visited++].region;
      if (factsOf(predecessor).lastWrite == StepId::None) visit(predecessor);
    }
    return facts_[start].atStart;
  }

  void visit(RegionId block) {
    Facts& facts = factsOf(block);
    if (!std::exchange(facts.isVisited, true)) {
      stack_.push_back({block, 0});
    } else if (facts.atStart == StepId::None) {
      facts.atStart = addPhi(block);
    }
  }

  void settle(RegionId block) {
    llvm::SmallVector<StepId, 4> values;
    for (const Edge edge : flow_[block].predecessors) {
      const Facts& facts = facts_[edge.region];
      values.push_back(facts.lastWrite != StepId::None ? facts.lastWrite : facts.atStart);
    }
    StepId& value = facts_[block].atStart;
    if (value == StepId::None && llvm::all_equal(values)) {
      value = values.empty() ? recording_.addStep({.op = Op::Const, .type = type_}) : values[0];
      return;
    }
    if (value == StepId::None) value = addPhi(block);
    llvm::copy(values, &operandOf(value, 0));
  }

  StepId addPhi(RegionId block) {
    const auto count = static_cast<uint32_t>(flow_[block].predecessors.size());
    return phis_.emplace_back(
        recording_.addStep({.op = Op::Phi, .type = type_, .operandCount = count, .block = block}));
  }

  Recording& recording_;
  const Function& flow_;
  const Cfg& cfg_;
  IdVector<RegionId, Facts> facts_;
  uint32_t round_ = 0;
  Type type_ = Type::Void;
  llvm::SmallVector<StepId, 16> exposed_;
  llvm::SmallVector<std::pair<RegionId, uint32_t>, 32> stack_;
  std::vector<StepId> phis_;
};

}  // namespace

std::vector<StepId> resolveVariables(Recording& recording, const Function& flow, const Cfg& cfg) {
  if (recording.variables.empty()) return {};
  return Resolver(recording, flow, cfg).run();
}

}  // namespace weir::recording
