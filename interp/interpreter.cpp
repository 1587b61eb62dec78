#include "interp/interpreter.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/graph/evaluate.h"
#include "ir/name_table.h"

namespace weir::interp {

Interpreter::Interpreter(const ModulePlan& plan, void* thread, HeapMonitor* monitor)
    : plan_(plan),
      model_(plan.model()),
      thread_(thread),
      monitor_(monitor),
      entryCalls_(model_.entries.size()),
      regionRuns_(plan.regionCount()) {}

absl::StatusOr<Outcome> Interpreter::call(FunctionId function,
                                          std::span<const uint64_t> arguments) {
  const FunctionPlan& plan = plan_.function(function);
  const llvm::ArrayRef<Type> types = plan.function.parameterTypes();
  if (arguments.size() != types.size()) {
    return absl::InvalidArgumentError(fmt::format(
        "'@{}' takes {} arguments, not {}", plan.function.name(), types.size(), arguments.size()));
  }
  Values values;
  for (size_t i = 0; i < types.size(); ++i) values.push_back(normalize(types[i], arguments[i]));
  try {
    return Outcome{.bits = registerBits(plan.function.resultType(), run(plan, values))};
  } catch (const Trap& trapped) {
    frames_.clear();
    return Outcome{.trap = trapped};
  } catch (const Fault& found) {
    frames_.clear();
    return absl::InternalError(found.message);
  }
}

// A call only pushes a frame. The host stack grows just for a body of the model, run by a node.
int64_t Interpreter::run(const FunctionPlan& plan, llvm::ArrayRef<int64_t> arguments) {
  const size_t depth = frames_.size();
  pushFrame(plan, arguments);
  for (;;) {
    Frame& frame = frames_.back();
    const NodeId id = frame.current = *frame.next++;
    const Node& node = frame.plan->function[id];
    switch (node.op) {
      case Op::Jump: follow(0); break;
      case Op::Branch:
        ++counts_.branches;
        follow(valueOf(node.in[0]) != 0 ? 0 : 1);
        break;
      case Op::Call: callFunction(id, node); break;
      case Op::Return: {
        const int64_t result = node.inputCount == 0 ? 0 : valueOf(node.in[0]);
        frames_.pop_back();
        if (frames_.size() == depth) return result;
        define(frames_.back().current, result);
        break;
      }
      default: define(id, execute(id, node));
    }
  }
}

void Interpreter::pushFrame(const FunctionPlan& plan, llvm::ArrayRef<int64_t> arguments) {
  const size_t base = frames_.empty() ? 0 : frames_.back().base + running().function.nodeCount();
  const size_t end = base + plan.function.nodeCount();
  if (values_.size() < end) values_.resize(end);
  frames_.push_back({&plan, base});
  for (size_t i = 0; i < arguments.size(); ++i) define(plan.function.parameter(i), arguments[i]);
  // As in compiled code, it is the function that finds no room which reports it.
  if (!plan.isBody && (frames_.size() > kMostFrames || end > kMostValues)) {
    trap(TrapKind::StackOverflow);
  }
  enter(Function::kEntry, /*mayRepeat=*/frames_.size() > 1);
}

void Interpreter::enter(RegionId region, bool mayRepeat) {
  Frame& frame = frames_.back();
  frame.region = region;
  frame.current = NodeId::None;
  frame.next = frame.plan->schedule.nodesIn(region).data();
  ++regionRuns_[frame.plan->firstRegion + indexOf(region)];
  if (mayRepeat && frame.plan->lacksPolls()) poll();
}

void Interpreter::follow(uint32_t successor) {
  const Function& function = running().function;
  const RegionId from = frames_.back().region;
  const Edge edge = function[from].successors[successor];
  const llvm::ArrayRef<NodeId> phis = function[edge.region].phis;
  Values passed;  // All are read before any is written, as one phi may feed another.
  for (const NodeId phi : phis) passed.push_back(valueOf(function.inputs(phi)[edge.index]));
  for (size_t i = 0; i < phis.size(); ++i) define(phis[i], passed[i]);
  enter(edge.region, running().cfg.isBackEdge(from, edge.region));
}

void Interpreter::callFunction(NodeId id, const Node& node) {
  pushFrame(running().isBody ? plan_.body(node.callee()) : plan_.function(node.callee()),
            inputValues(id));
}

int64_t Interpreter::execute(NodeId id, const Node& node) {
  const auto input = [&](size_t index) { return valueOf(node.in[index]); };
  switch (node.op) {
    case Op::Select: return input(input(0) != 0 ? 1 : 2);
    case Op::Encode: return static_cast<int64_t>(model_.refs.encode(input(0)));
    case Op::Decode: return static_cast<int64_t>(model_.refs.decode(input(0)));
    case Op::Same: return input(0) == input(1) ? 1 : 0;
    case Op::AddressOf:
    case Op::AsRef: return input(0);
    case Op::Div:
    case Op::Rem: return divide(node);
    case Op::New:
    case Op::NewArray: return allocate(node);
    case Op::Init: return initialise(node, input(0), 0);
    case Op::InitArray: return initialise(node, input(0), input(1));
    case Op::Length: return lengthOf(node, input(0));
    case Op::Fill:
    case Op::FillChunk:
    case Op::Copy:
    case Op::CopyChunk: writeElements(id, node); return 0;
    case Op::FillRaw: fillRaw(id, node); return 0;
    case Op::CopyRaw: copyRaw(id, node); return 0;
    case Op::Publish:
    case Op::Acquire: return 0;
    case Op::Safepoint: poll(); return 0;
    case Op::GcFlag: return testFlag(node.mask()) ? 1 : 0;
    case Op::GcState: return loadThreadByte(*model_.thread.state);
    case Op::GcCall: return callRuntime(id, node);
    case Op::Barrier: return runBarrier(model_.barrierOf(node), node.guard(), inputValues(id));
    case Op::GcTest: ++counts_.stateTests; break;
    default: break;
  }
  if (isAccess(node.op)) return accessObject(id, node);
  if (isRawAccess(node.op)) return perform(rawOperation(id, node));
  if (isCheck(node.op)) {
    check(node);
    return 0;
  }
  const Type inputType = running().function[node.in[0]].type;
  if (node.op == Op::Cmp && inputType == Type::Ref) return compareReferences(node);
  return evaluate(node, inputType, input(0), node.inputCount > 1 ? input(1) : 0);
}

int64_t Interpreter::divide(const Node& node) {
  const int64_t divisor = valueOf(node.in[1]);
  require(divisor != 0, node, TrapKind::Divide);
  return evaluate(node, node.type, valueOf(node.in[0]), divisor);
}

void Interpreter::check(const Node& node) {
  const CheckRule rule = ruleOf(node.op);
  const int64_t second = node.inputCount > 1 ? valueOf(node.in[1]) : 0;
  const Type type = running().function[node.in[0]].type;
  if (!holds(rule.passes, type, valueOf(node.in[0]), second)) trap(rule.trap);
}

Interpreter::Values Interpreter::inputValues(NodeId id) const {
  Values values;
  for (const NodeId input : running().function.inputs(id)) values.push_back(valueOf(input));
  return values;
}

const Interpreter::Frame& Interpreter::innermostProgramFrame() const {
  return *llvm::find_if(llvm::reverse(frames_),
                        [](const Frame& frame) { return !frame.plan->isBody; });
}

void Interpreter::trap(TrapKind kind) const {
  const Frame& frame = innermostProgramFrame();
  const Function& function = frame.plan->function;
  throw Trap{kind, frame.current == NodeId::None ? function.line : function[frame.current].line};
}

void Interpreter::fault(std::string_view problem) const {
  const Frame& frame = innermostProgramFrame();
  const Function& function = frame.plan->function;
  throw Fault{
      fmt::format("@{}, line {}: {}", function.name(), function[frame.current].line, problem)};
}

void Interpreter::require(bool condition, const Node& node, TrapKind kind) const {
  if (condition) return;
  if (node.isChecked()) trap(kind);
  fault(fmt::format("this '{}' is marked unchecked, but needs its {} check", infoOf(node.op).name,
                    nameIn(kTrapNames, kind)));
}

size_t Interpreter::visitRoots(const RootVisitor& visitor) {
  for (const Frame& frame : frames_) {
    const LiveReferences& live = frame.plan->live;
    for (const NodeId id : frame.current == NodeId::None ? live.atStartOf(frame.region)
                                                         : live.across(frame.current)) {
      int64_t& value = values_[frame.base + indexOf(id)];
      if (value == 0) continue;
      const bool isNarrow = frame.plan->function[id].type == Type::Narrow;
      value = static_cast<int64_t>(isNarrow ? model_.refs.encode(visitor(model_.refs.decode(value)))
                                            : visitor(value));
    }
  }
  return frames_.size();
}

Counts Interpreter::counts() const {
  Counts counts = counts_;
  for (size_t i = 0; i < entryCalls_.size(); ++i) {
    counts.runtimeCalls[model_.entries[i].name] = entryCalls_[i];
  }
  for (const FunctionPlan& plan : plan_.all()) {
    for (const RegionId region : plan.cfg.order()) {
      const std::string_view name = plan.function.nameOf(plan.function[region].name);
      const uint64_t runs = regionRuns_[plan.firstRegion + indexOf(region)];
      if (runs != 0 && !name.empty()) counts.regions[std::string(name)] += runs;
    }
  }
  return counts;
}

}  // namespace weir::interp
