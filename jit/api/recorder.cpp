#include "jit/api/recorder.h"

#include <fmt/core.h>

#include "ir/graph/evaluate.h"
#include "ir/graph/frame_state.h"
#include "ir/graph/signature.h"

namespace weir::jit {
namespace {

using recording::RecordedBlock;
using recording::RecordedVariable;
using recording::Step;

constexpr RegionId kEntry = weir::Function::kEntry;
// Enough for most functions, which then never move their recording.
constexpr size_t kUsualSteps = 128;
constexpr size_t kUsualBlocks = 16;

[[noreturn]] void rejectType(Type expected, Type found, std::string_view place) {
  throw Misuse{
      fmt::format("{}: expected {}, found {}", place, typeName(expected), typeName(found))};
}

}  // namespace

Recorder::Recorder(std::shared_ptr<ModuleState> module, Function function)
    : module_(std::move(module)), status_(module_->status) {
  recording_.steps.reserve(kUsualSteps);
  recording_.operands.reserve(2 * kUsualSteps);
  recording_.blocks.reserve(kUsualBlocks);
  recording_.edges.reserve(2 * kUsualBlocks);
  attempt("Builder", [&](Recorder&) {
    id_ = module_->idOf(function);
    if (module_->hasBody(*id_)) throw Misuse{"the function already has a body"};
    function_ = module_->module[*id_];
    line_ = function_.line;
    const llvm::ArrayRef<Type> parameters = function_.parameterTypes();
    addBlock({parameters.data(), parameters.size()}, "entry");
    function_[kEntry].name = recording_.blocks[kEntry].name;
  });
}

absl::Status Recorder::finish() {
  attempt("finish", [&](Recorder&) {
    status_ = module_->status;
    if (!status_.ok()) return;
    if (module_->hasBody(*id_)) throw Misuse{"another builder gave the function its body"};
    if (const auto flaw = buildGraph(module_->module, recording_, function_)) return explain(*flaw);
    module_->module[*id_] = std::move(function_);
    isFinished_ = true;
  });
  return status_;
}

void Recorder::explain(const recording::Flaw& flaw) {
  if (flaw.user == StepId::None)
    return fail(flaw.block, 0, "finish", "the block has no terminator");
  const auto nameOf = [](const Step& step, std::string_view copy) {
    if (step.op == Op::Phi) return std::string_view("parameter");
    return step.op == Op::Forward ? copy : infoOf(step.op).name;
  };
  const Step& user = recording_.steps[flaw.user];
  if (!flaw.problem.empty()) {
    return fail(flaw.block, user.line, infoOf(user.op).name, fmt::format("it {}", flaw.problem));
  }
  const Step& value = recording_.steps[flaw.value];
  fail(flaw.block, user.line, nameOf(user, "set"),
       fmt::format("it uses a value ({}) of {}, which does not dominate it", nameOf(value, "get"),
                   describe(value.block)));
}

void Recorder::fail(RegionId block, uint32_t line, std::string_view call,
                    std::string_view problem) {
  // A declaration that failed is the cause of the empty handles that follow it.
  status_ = module_->status;
  if (!status_.ok()) return;
  std::string place;
  if (id_) {
    place = fmt::format("@{}", module_->module[*id_].name());
    if (recording_.blocks.covers(block) && !isFinished_) place += ", " + describe(block);
    if (line != 0) place += fmt::format(", line {}", line);
    place += ": ";
  }
  status_ = absl::InvalidArgumentError(fmt::format("{}{}: {}", place, call, problem));
  if (id_) module_->failures[*id_] = status_;
}

std::string Recorder::describe(RegionId block) const {
  const RegionId head = recording_.blocks[block].head;
  const NameId name = recording_.blocks[head].name;
  return name == NameId::None ? fmt::format("block {}", indexOf(head))
                              : fmt::format("block '{}'", function_.nameOf(name));
}

Recorder::Operands Recorder::stepsOf(List<Value> values) const {
  Operands steps;
  for (const Value value : values) steps.push_back(stepOf(value));
  return steps;
}

Recorder::StepId Recorder::add(Node node, llvm::ArrayRef<StepId> operands) {
  llvm::SmallVector<Type, 8> types;
  for (const StepId operand : operands) types.push_back(typeOf(operand));
  const Signature signature(module_->module, function_, node);
  if (const std::optional<TypeError> error = signature.check(types)) {
    if (error->operand == TypeError::kWholeNode) throw Misuse{error->message};
    throw Misuse{fmt::format("operand {}: {}", error->operand + 1, error->message)};
  }
  node.type = signature.resultType(signature.genericType(types));
  if (isPinned(node.op) || !operands.empty()) return append(node, operands);
  return recording_.addStep({node.op, node.type, node.storage, 0, 0, node.immediate});
}

Recorder::StepId Recorder::constant(Type type, int64_t bits) {
  return recording_.addStep({.op = Op::Const, .type = type, .immediate = normalize(type, bits)});
}

void Recorder::requireOpen() const {
  if (recording_.isTerminated(current_)) throw Misuse{"the block has ended; switch to another"};
}

Recorder::StepId Recorder::append(const Node& node, llvm::ArrayRef<StepId> operands) {
  requireOpen();
  const StepId id =
      recording_.steps.add(Step{node.op, node.type, node.storage, node.variant, line_,
                                node.immediate, static_cast<uint32_t>(recording_.operands.size()),
                                static_cast<uint32_t>(operands.size()), current_});
  for (const StepId operand : operands) recording_.operands.push_back(operand);
  RecordedBlock& block = recording_.blocks[current_];
  (block.last == StepId::None ? block.first : recording_.steps[block.last].next) = id;
  block.last = id;
  block.firstEdge = static_cast<uint32_t>(recording_.edges.size());
  return id;
}

RegionId Recorder::blockOf(Block block) const {
  if (block.owner != owner_ || block.index == 0 || block.index >= recording_.blocks.size()) {
    rejectHandle(!block, "block", "function");
  }
  return recording_.blocks[static_cast<RegionId>(block.index)].head;
}

RegionId Recorder::addBlock(List<Type> parameters, std::string_view name) {
  if (!name.empty()) requireName(name);
  if (name.find('\0') != std::string_view::npos) throw Misuse{"the name holds a zero byte"};
  const auto id = static_cast<RegionId>(recording_.blocks.size());
  const uint32_t firstParameter = recording_.steps.size();
  for (const Type type : parameters) {
    requireType(type, kValueTypes, "a parameter");
    recording_.addStep({.op = Op::Phi, .type = type, .block = id});
  }
  return recording_.blocks.add(
      RecordedBlock{.firstParameter = firstParameter,
                    .parameterCount = static_cast<uint32_t>(parameters.size()),
                    .head = id,
                    .tail = id,
                    .name = function_.addName(name)});
}

Recorder::StepId Recorder::parameter(RegionId block, size_t index) const {
  const uint32_t count = recording_.blocks[block].parameterCount;
  if (index >= count) {
    throw Misuse{fmt::format("{} has no parameter {}; it has {}",
                             block == kEntry ? "the function" : describe(block), index, count)};
  }
  return recording_.blocks[block].parameter(static_cast<uint32_t>(index));
}

void Recorder::addEdge(RegionId to, llvm::ArrayRef<StepId> arguments) {
  if (to == kEntry) throw Misuse{"no edge may lead to the entry block"};
  const RecordedBlock& target = recording_.blocks[to];
  if (arguments.size() != target.parameterCount) {
    throw Misuse{fmt::format("{} takes {} argument{}, not {}", describe(to), target.parameterCount,
                             target.parameterCount == 1 ? "" : "s", arguments.size())};
  }
  recording_.edges.push_back({to, static_cast<uint32_t>(recording_.operands.size())});
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    if (const Type type = typeOf(target.parameter(i)); type != typeOf(arguments[i])) {
      rejectType(type, typeOf(arguments[i]), fmt::format("argument {} of {}", i + 1, describe(to)));
    }
    recording_.operands.push_back(arguments[i]);
  }
  ++recording_.blocks[current_].edgeCount;
}

void Recorder::branchAside(StepId condition, bool outcome, RegionId to,
                           llvm::ArrayRef<StepId> arguments) {
  Node branch{.op = Op::Branch};
  branch.setProbability(outcome ? kRarely : 1 - kRarely, true);
  add(branch, condition);
  const RegionId rest = addBlock({}, {});
  if (outcome) addEdge(to, arguments);
  addEdge(rest, {});
  if (!outcome) addEdge(to, arguments);
  const RegionId head = recording_.blocks[rest].head = recording_.blocks[current_].head;
  current_ = recording_.blocks[head].tail = rest;
}

Variable Recorder::addVariable(Type type) {
  requireType(type, kValueTypes, "a variable");
  recording_.variables.push_back({type});
  return {owner_, static_cast<uint32_t>(recording_.variables.size() - 1)};
}

RecordedVariable& Recorder::variableOf(Variable variable) {
  if (variable.owner != owner_ || variable.index >= recording_.variables.size()) {
    rejectHandle(!variable, "variable", "function");
  }
  return recording_.variables[variable.index];
}

Recorder::StepId Recorder::read(Variable variable) {
  RecordedVariable& known = variableOf(variable);
  requireOpen();
  const StepId lastAccess = recording_.accesses[known.lastAccess].step;
  if (recording_.steps[lastAccess].block != current_) known.value = access(known, StepId::None);
  return known.value;
}

void Recorder::write(Variable variable, StepId value) {
  RecordedVariable& known = variableOf(variable);
  if (typeOf(value) != known.type) rejectType(known.type, typeOf(value), "the value");
  access(known, value);
  known.value = value;
}

Recorder::StepId Recorder::access(RecordedVariable& variable, StepId written) {
  const StepId step = append({.op = Op::Forward, .type = variable.type}, written);
  const auto index = static_cast<uint32_t>(recording_.accesses.size());
  recording_.accesses.push_back({step, 0, written != StepId::None});
  const uint32_t last = std::exchange(variable.lastAccess, index);
  (last == 0 ? variable.firstAccess : recording_.accesses[last].next) = index;
  return step;
}

}  // namespace weir::jit
