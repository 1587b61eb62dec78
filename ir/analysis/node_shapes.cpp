#include "ir/analysis/node_shapes.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/frame_state.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/multiway.h"

namespace weir {
namespace {

bool isConstantOf(const Node& node, Type type) { return node.op == Op::Const && node.type == type; }

std::string_view multiwayProblem(const Function& function, NodeId id) {
  const Multiway multiway(function, id);
  llvm::SmallVector<int64_t, 16> values;
  for (const NodeId each : multiway.cases) {
    if (!isConstantOf(function[each], function[multiway.value].type))
      return "has a case that is no constant of its value's type";
    values.push_back(function[each].immediate);
  }
  llvm::sort(values);
  if (std::ranges::adjacent_find(values) != values.end()) return "has the same case twice";
  const auto isProbability = [&](NodeId each) {
    const double probability = function[each].probability();
    return isConstantOf(function[each], Type::F64) && probability >= 0 && probability <= 1;
  };
  return llvm::all_of(multiway.probabilities, isProbability)
             ? ""
             : "has a probability that is not from 0 to 1";
}

std::string_view stateProblem(const Function& function, llvm::ArrayRef<NodeId> operands) {
  while (!operands.empty()) {
    if (operands.size() < 2 || !isConstantOf(function[operands[0]], Type::I64) ||
        !isConstantOf(function[operands[1]], Type::I32) ||
        static_cast<uint64_t>(function[operands[1]].immediate) > operands.size() - 2) {
      return "has operands that are neither arguments nor frames";
    }
    operands = operands.drop_front(2 + function[operands[1]].immediate);
  }
  return {};
}

std::string_view symbolProblem(const Symbol& symbol, const Node& node) {
  using Kind = Symbol::Kind;
  if (node.op == Op::SymbolAddress) return {};
  if (node.op == Op::CallExtern) {
    if (symbol.kind != Kind::Function) return "calls a global";
    return symbol.isLeaf == node.isLeafCall() ? ""
                                              : "is leaf where its callee is not, or the reverse";
  }
  if (symbol.kind == Kind::Function) return "accesses a function as a global";
  if ((symbol.kind == Kind::Constant) != (node.op == Op::LoadConstant))
    return "takes a constant for a variable, or the reverse";
  return symbol.type == node.storage ? "" : "has another type than its global";
}

std::string_view callProblem(const Module& module, const Function& function, NodeId id) {
  const Node& node = function[id];
  if (node.isLeafCall() && (node.catches() || node.callsHost()))
    return "cannot be leaf, as it may reach a safepoint";
  // Later passes may put a state test between the two, but never a call or a safepoint.
  if (node.catches() && function.stage == Stage::Source && function[node.next].op != Op::Caught)
    return "catches, but is not followed by 'caught'";
  const llvm::ArrayRef<NodeId> state = stateOperands(module, function, id);
  if (node.op == Op::Exit && state.empty()) return "has no frame";
  if (node.op == Op::Call && !state.empty() && function.stage != Stage::Source)
    return "has state, though inlining is over";
  if (node.op == Op::CallIndirect && node.inputCount - 1 > Function::kMostParameters)
    return "has too many arguments";
  return stateProblem(function, state);
}

}  // namespace

bool hasRightEdgeCount(const Function& function, RegionId region) {
  const Node& last = function[function[region].last];
  const size_t edges = function[region].successors.size();
  if (!isMultiway(last.op))
    return edges == (last.op == Op::Branch ? 2 : static_cast<size_t>(last.op == Op::Jump));
  const size_t probabilities = last.hasStatedProbability() ? edges : 0;
  return edges != 0 && last.inputCount == (last.op == Op::Switch ? edges : 1) + probabilities;
}

std::string_view shapeProblemOf(const Module& module, const Function& function, NodeId id) {
  const Node& node = function[id];
  if (infoOf(node.op).subject == Subject::Symbol) {
    if (const std::string_view problem = symbolProblem(module[node.symbol()], node);
        !problem.empty())
      return problem;
  }
  if (isCall(node.op)) return callProblem(module, function, id);
  if (node.op == Op::Caught && function.stage == Stage::Source && !function[node.effect].catches())
    return "does not follow a call that catches";
  if (isMultiway(node.op)) return multiwayProblem(function, id);
  if ((node.op == Op::New || node.op == Op::NewArray) && !module.model().allocate)
    return "allocates, but the GC model has no @allocate";
  if ((node.op == Op::GcFlag || node.op == Op::GcState) && !module.model().thread.state)
    return "reads the GC state, but the GC model has no state word";
  if (node.op == Op::GcFlag && function.stage == Stage::Expanded &&
      !module.model().hasFlags(node.mask()))
    return "is expanded, but the GC model has no byte for its flag";
  return {};
}

}  // namespace weir
