// The builder's calls, guards and terminators.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "ir/graph/evaluate.h"
#include "jit/api/recorder.h"
#include "weir/builder.h"

namespace weir::jit {
namespace {

using Operands = Recorder::Operands;
using StepId = Recorder::StepId;

/// In the form of frame_state.h.
void appendFrames(Recorder& recorder, List<FrameState> frames, Operands& operands) {
  for (const FrameState& frame : frames) {
    operands.push_back(recorder.constant(Type::I64, static_cast<int64_t>(frame.id)));
    operands.push_back(recorder.constant(Type::I32, static_cast<int64_t>(frame.values.size())));
    operands.append(recorder.stepsOf(frame.values));
  }
}

void addExit(Recorder& recorder, List<FrameState> frames) {
  if (frames.empty()) throw Misuse{"a side exit needs a frame"};
  Operands operands;
  appendFrames(recorder, frames, operands);
  recorder.add({.op = Op::Exit}, operands);
}

// A leaf cannot throw, so its handler is never reached. Only inlining looks at state.
Value addCall(Recorder& recorder, Node call, Operands operands, const CallOptions& options) {
  if (options.handler && !call.isLeafCall()) call.variant |= Node::kCatches;
  if (call.op == Op::Call) appendFrames(recorder, options.state, operands);
  const StepId result = recorder.add(call, operands);
  if (call.catches()) {
    const StepId exception = recorder.add({.op = Op::Caught});
    const StepId wasThrown =
        recorder.add({.op = Op::Cmp, .variant = static_cast<uint8_t>(Condition::Ne)},
                     {exception, recorder.constant(Type::Ref, 0)});
    Operands arguments = recorder.stepsOf(options.handler->arguments);
    arguments.insert(arguments.begin(), exception);
    recorder.branchAside(wasThrown, true, recorder.blockOf(options.handler->block), arguments);
  }
  return recorder.handleOf(result);
}

double totalWeight(llvm::ArrayRef<double> weights) {
  double total = 0;
  for (const double weight : weights) {
    total += weight;
    if (weight < 0 || !std::isfinite(total)) throw Misuse{"weights are finite and not negative"};
  }
  return total;
}

void appendCases(Recorder& recorder, Type type, List<Case> cases, Operands& operands) {
  llvm::SmallVector<int64_t, 16> values;
  for (const Case& entry : cases) {
    if (type == Type::I32 && (entry.value < INT32_MIN || entry.value > UINT32_MAX)) {
      throw Misuse{fmt::format("case {} does not fit an i32", entry.value)};
    }
    values.push_back(normalize(type, entry.value));
    operands.push_back(recorder.constant(type, entry.value));
  }
  std::ranges::sort(values);
  if (const auto* repeated = std::ranges::adjacent_find(values); repeated != values.end()) {
    throw Misuse{fmt::format("case {} comes twice", *repeated)};
  }
}

}  // namespace

Value Builder::call(Function callee, List<Value> arguments, const CallOptions& options) {
  return recorder_->attempt("call", [&](Recorder& recorder) {
    const FunctionId id = recorder.module().idOf(callee);
    const weir::Function& function = recorder.module().module[id];
    requireArguments(function.name(), function.parameterTypes().size(), arguments.size());
    return addCall(recorder, {.op = Op::Call, .immediate = indexOf(id)},
                   recorder.stepsOf(arguments), options);
  });
}

Value Builder::call(Extern callee, List<Value> arguments, const CallOptions& options) {
  return recorder_->attempt("call", [&](Recorder& recorder) {
    const SymbolId id = recorder.module().idOf(callee);
    const Symbol& symbol = recorder.module().module[id];
    requireArguments(symbol.name, symbol.parameterTypes.size(), arguments.size());
    Node node{.op = Op::CallExtern, .immediate = indexOf(id)};
    if (symbol.isLeaf) node.variant = Node::kLeaf;
    return addCall(recorder, node, recorder.stepsOf(arguments), options);
  });
}

Value Builder::callIndirect(Callee kind, Type result, Value target, List<Value> arguments,
                            const CallOptions& options) {
  return recorder_->attempt("call_indirect", [&](Recorder& recorder) {
    if (kind > Callee::Host) throw Misuse{"there is no such kind of callee"};
    if (arguments.size() > weir::Function::kMostParameters) {
      throw Misuse{fmt::format("it has more than {} arguments", weir::Function::kMostParameters)};
    }
    requireType(result, OpInfo::kResultTypes, "the result");
    Node node{.op = Op::CallIndirect, .type = result};
    if (kind != Callee::Compiled) node.variant = kind == Callee::Leaf ? Node::kLeaf : Node::kHost;
    Operands operands = recorder.stepsOf(arguments);
    operands.insert(operands.begin(), recorder.stepOf(target));
    return addCall(recorder, node, std::move(operands), options);
  });
}

void Builder::guard(Value condition, List<FrameState> frames) {
  recorder_->attempt("guard", [&](Recorder& recorder) {
    const RegionId failed = recorder.addBlock({}, "guard.failed");
    recorder.branchAside(recorder.stepOf(condition), false, failed, {});
    const RegionId rest = recorder.current();
    recorder.switchTo(failed);
    addExit(recorder, frames);
    recorder.switchTo(rest);
  });
}

void Builder::jump(const Destination& to) {
  recorder_->attempt("jump", [&](Recorder& recorder) {
    recorder.add({.op = Op::Jump});
    recorder.addEdge(to);
  });
}

void Builder::branch(Value condition, const Destination& ifTrue, const Destination& ifFalse,
                     const BranchHints& hints) {
  recorder_->attempt("branch", [&](Recorder& recorder) {
    const double total = totalWeight({hints.trueWeight, hints.falseWeight});
    Node node{.op = Op::Branch};
    if (hints.isBounded) node.variant = Node::kBounded;
    node.setProbability(total > 0 ? hints.trueWeight / total : 0.5, total > 0);
    recorder.add(node, recorder.stepOf(condition));
    recorder.addEdge(ifTrue);
    recorder.addEdge(ifFalse);
  });
}

// The operands are in the form of multiway.h.
void Builder::switchOn(Value value, List<Case> cases, const Destination& otherwise,
                       double otherwiseWeight) {
  recorder_->attempt("switch", [&](Recorder& recorder) {
    Operands operands{recorder.stepOf(value)};
    const Type type = recorder.typeOf(operands[0]);
    requireType(type, kIntegers, "the value");
    appendCases(recorder, type, cases, operands);

    llvm::SmallVector<double, 16> weights;
    for (const Case& entry : cases) weights.push_back(entry.weight);
    weights.push_back(otherwiseWeight);
    Node node{.op = Op::Switch};
    if (const double total = totalWeight(weights); total > 0) {
      node.variant = Node::kStatedProbability;
      for (const double weight : weights) {
        operands.push_back(recorder.constant(Type::F64, fromDouble(Type::F64, weight / total)));
      }
    }
    cases.empty() ? recorder.add({.op = Op::Jump}) : recorder.add(node, operands);
    for (const Case& entry : cases) recorder.addEdge(entry.destination);
    recorder.addEdge(otherwise);
  });
}

void Builder::ret(Value result) {
  recorder_->attempt("return", [&](Recorder& recorder) {
    recorder.add({.op = Op::Return}, recorder.stepsOf({&result, result ? 1U : 0U}));
  });
}

void Builder::exit(List<FrameState> frames) {
  recorder_->attempt("exit", [&](Recorder& recorder) { addExit(recorder, frames); });
}

void Builder::throwException(Value exception, Checks checks) {
  recorder_->attempt("throw", [&](Recorder& recorder) {
    Node node{.op = Op::Throw};
    if (checks == Checks::Off) node.variant = Node::kUnchecked;
    recorder.add(node, recorder.stepOf(exception));
  });
}

void Builder::unreachable() {
  recorder_->attempt("unreachable",
                     [&](Recorder& recorder) { recorder.add({.op = Op::Unreachable}); });
}

}  // namespace weir::jit
