#include "interp/interpreter.h"

#include <atomic>
#include <utility>

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include "ir/graph/evaluate.h"
#include "ir/graph/multiway.h"
#include "ir/name_table.h"

namespace weir::interp {

Interpreter::Interpreter(const ModulePlan& plan, Environment& environment, void* thread,
                         HeapMonitor* monitor)
    : plan_(plan),
      model_(plan.model()),
      environment_(environment),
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
  anchor().exception = 0;
  // Only calls that pass through C functions or hooks pile up on the host's stack.
  if (std::bit_cast<uintptr_t>(__builtin_frame_address(0)) < anchor().stackLimit) {
    return Outcome{.trap = Trap{TrapKind::StackOverflow, plan.function.line}};
  }
  const size_t depth = frames_.size();
  const auto dropFrames = llvm::make_scope_exit([&] { frames_.resize(depth); });
  for (;;) {
    try {
      const int64_t result =
          frames_.size() == depth ? run(plan, valuesFrom(types, arguments)) : resume(depth);
      return Outcome{.bits = registerBits(plan.function.resultType(), result)};
    } catch (const Trap& trapped) {
      if (catchTrap(trapped, depth)) continue;
      return Outcome{.bits = std::exchange(anchor().exception, 0), .trap = trapped};
    } catch (const Fault& found) {
      return absl::InternalError(found.message);
    }
  }
}

// A call only pushes a frame. The host stack grows just for a body of the model, run by a node.
int64_t Interpreter::run(const FunctionPlan& plan, llvm::ArrayRef<int64_t> arguments) {
  const size_t depth = frames_.size();
  pushFrame(plan, arguments);
  return resume(depth);
}

/// Runs until only `depth` frames are left.
int64_t Interpreter::resume(size_t depth) {
  for (;;) {
    Frame& frame = frames_.back();
    const NodeId id = frame.current = *frame.next++;
    const Node& node = frame.plan->function[id];
    switch (node.op) {
      case Op::Jump: follow(0); break;
      case Op::Branch:
      case Op::Switch:
      case Op::JumpTable:
        ++counts_.branches;
        follow(chooseEdge(id));
        break;
      case Op::Call: callFunction(id, node); break;
      case Op::CallExtern: callExtern(id, node); break;
      case Op::CallIndirect: callIndirect(id, node); break;
      case Op::Throw: throwException(node);
      case Op::Unreachable: trap(TrapKind::Unreachable);
      case Op::Exit:
      case Op::Return: {
        int64_t result = 0;
        if (node.op == Op::Exit) {
          result = takeSideExit(id);
        } else if (node.inputCount != 0) {
          result = valueOf(node.in[0]);
        }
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
  if (!frame.plan->isBody) countStep();  // To stop in a body could leave half an object.
  if (mayRepeat && frame.plan->lacksPolls()) poll();
}

void Interpreter::countStep() {
  if (++steps_ > environment_.mostSteps) {
    throw Fault{fmt::format("the program takes more than {} steps", environment_.mostSteps)};
  }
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

uint32_t Interpreter::chooseEdge(NodeId id) const {
  const Function& function = running().function;
  const Node& node = function[id];
  if (node.op == Op::Branch) return valueOf(node.in[0]) != 0 ? 0 : 1;
  const Multiway multiway(function, id);
  const int64_t value = valueOf(multiway.value);
  if (node.op == Op::Switch) {  // The default edge follows those of the cases.
    const auto matches = [&](NodeId label) { return valueOf(label) == value; };
    return static_cast<uint32_t>(llvm::find_if(multiway.cases, matches) - multiway.cases.begin());
  }
  if (static_cast<uint64_t>(value) >= function[node.control].successors.size()) {
    fault(fmt::format("this jump table has no entry {}", value));
  }
  return static_cast<uint32_t>(value);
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
    case Op::New:
    case Op::NewArray: return allocate(node);
    case Op::Init: return initialise(node, input(0), 0, newTag(node));
    case Op::InitArray: return initialise(node, input(0), input(1), newTag(node));
    case Op::Length: return lengthOf(node, input(0));
    case Op::TagOf: return readTag(node);
    case Op::FunctionAddress:
    case Op::SymbolAddress:
    case Op::LoadGlobal:
    case Op::LoadConstant:
    case Op::StoreGlobal: return accessSymbol(node);
    case Op::Caught: return static_cast<int64_t>(std::exchange(anchor().exception, 0));
    case Op::Fill:
    case Op::FillChunk:
    case Op::Copy:
    case Op::CopyChunk: writeElements(id, node); return 0;
    case Op::FillRaw: fillRaw(id, node); return 0;
    case Op::CopyRaw: copyRaw(id, node); return 0;
    case Op::Publish:
    case Op::Release:
    case Op::Acquire: return 0;
    case Op::Fence: std::atomic_thread_fence(std::memory_order_seq_cst); return 0;
    case Op::Safepoint: poll(); return 0;
    case Op::GcFlag: return testFlag(node.mask()) ? 1 : 0;
    case Op::GcState: return loadThreadByte(*model_.thread.state);
    case Op::GcCall: return callRuntime(id, node);
    case Op::Barrier: return runBarrier(model_.barrierOf(node), node.guard(), inputValues(id));
    case Op::GcTest: ++counts_.stateTests; break;
    default: break;
  }
  if (isDivision(node.op)) return divide(node);
  if (isAccess(node.op)) return accessObject(id, node);
  if (isRawAccess(node.op)) return perform(rawOperation(id, node));
  if (isCheck(node.op)) {
    check(node);
    return 0;
  }
  const Type inputType = running().function[node.in[0]].type;
  if (node.op == Op::Cmp && isReference(inputType)) return compareReferences(node);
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

Interpreter::Values Interpreter::valuesFrom(llvm::ArrayRef<Type> types,
                                            std::span<const uint64_t> bits) {
  Values values;
  for (size_t i = 0; i < types.size(); ++i) values.push_back(normalize(types[i], bits[i]));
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
  const auto visit = [&]<typename Bits>(Type type, Bits& bits) {
    if (!isReference(type) || bits == 0) return;
    const RefEncoding encoding = type == Type::Narrow ? model_.refs : RefEncoding{RefMode::Wide};
    bits = static_cast<Bits>(encoding.encode(visitor(encoding.decode(bits))));
  };
  visit(Type::Ref, anchor().exception);
  for (Operands* operands : handedOut_) {
    for (auto [type, bits] : llvm::zip(operands->types, operands->bits)) visit(type, bits);
  }
  for (const Frame& frame : frames_) {
    const LiveReferences& live = frame.plan->live;
    for (const NodeId id : frame.current == NodeId::None ? live.atStartOf(frame.region)
                                                         : live.across(frame.current)) {
      visit(frame.plan->function[id].type, values_[frame.base + indexOf(id)]);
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
