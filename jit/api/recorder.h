#pragma once

#include <new>
#include <string>
#include <string_view>

#include "jit/api/recording/build_graph.h"
#include "jit/api/state.h"

namespace weir::jit {

/// The state of a Builder: checks each piece as it comes, and adds it to a recording. Only
/// attempt() and finish() catch the Misuse that the other members throw.
class Recorder {
 public:
  using StepId = recording::StepId;
  using Operands = llvm::SmallVector<StepId, 8>;

  Recorder(std::shared_ptr<ModuleState> module, Function function);

  /// Runs one call of the builder, unless an earlier one failed.
  template <typename Action>
  auto attempt(std::string_view call, Action action) -> decltype(action(*this)) {
    if (status_.ok()) {
      try {
        if (isFinished_) throw Misuse{"the builder has finished"};
        return action(*this);
      } catch (const Misuse& misuse) {
        fail(current_, line_, call, misuse.message);
      } catch (const std::bad_alloc&) {
        status_ = absl::ResourceExhaustedError({});
      }
    }
    return decltype(action(*this))();
  }
  absl::Status finish();
  const absl::Status& status() const { return status_; }

  const ModuleState& module() const { return *module_; }
  void setLine(uint32_t line) { line_ = line; }

  // Values.

  bool owns(Value value) const {
    return value.owner == owner_ && value.index < recording_.steps.size() &&
           typeOf(static_cast<StepId>(value.index)) != Type::Void;
  }
  StepId stepOf(Value value) const {
    if (!owns(value)) rejectHandle(!value, "value", "function");
    return static_cast<StepId>(value.index);
  }
  Operands stepsOf(List<Value> values) const;
  Type typeOf(StepId step) const { return recording_.steps[step].type; }
  Value handleOf(StepId step) const {
    return typeOf(step) == Type::Void ? Value{} : Value{owner_, indexOf(step)};
  }

  /// Checks the types of an instruction, gives it its result's, and adds it.
  StepId add(Node node, llvm::ArrayRef<StepId> operands = {});
  StepId constant(Type type, int64_t bits);

  // Blocks.

  RegionId blockOf(Block block) const;
  Block handleOf(RegionId block) const { return {owner_, indexOf(recording_.blocks[block].head)}; }
  RegionId addBlock(List<Type> parameters, std::string_view name);
  StepId parameter(RegionId block, size_t index) const;
  RegionId current() const { return current_; }
  bool isTerminated() const { return !status_.ok() || recording_.isTerminated(current_); }
  void switchTo(RegionId block) { current_ = recording_.blocks[block].tail; }

  /// Adds an edge to the terminator that was just added.
  void addEdge(RegionId to, llvm::ArrayRef<StepId> arguments);
  void addEdge(const Destination& to) { addEdge(blockOf(to.block), stepsOf(to.arguments)); }
  /// Leaves for `to`, rarely, when `condition` is `outcome`. The user's block goes on after that.
  void branchAside(StepId condition, bool outcome, RegionId to, llvm::ArrayRef<StepId> arguments);

  // Variables.

  Variable addVariable(Type type);
  StepId read(Variable variable);
  void write(Variable variable, StepId value);

 private:
  void fail(RegionId block, uint32_t line, std::string_view call, std::string_view problem);
  void explain(const recording::Flaw& flaw);
  std::string describe(RegionId block) const;
  StepId append(const Node& node, llvm::ArrayRef<StepId> operands);
  void requireOpen() const;
  recording::RecordedVariable& variableOf(Variable variable);
  StepId access(recording::RecordedVariable& variable, StepId written);

  std::shared_ptr<ModuleState> module_;
  std::optional<FunctionId> id_;
  /// Holds the signature and the names of blocks until finish() gives it the rest.
  weir::Function function_{{}, {}, Type::Void};
  uint32_t owner_ = newOwner();
  absl::Status status_;
  bool isFinished_ = false;
  recording::Recording recording_;
  RegionId current_ = weir::Function::kEntry;
  uint32_t line_ = 0;
};

}  // namespace weir::jit
