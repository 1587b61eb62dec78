// The ways in which interpreted code leaves a function, or its module: calls, exceptions, traps
// and side exits.
#include <bit>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include "interp/c_function.h"
#include "interp/interpreter.h"
#include "ir/graph/evaluate.h"
#include "ir/graph/frame_state.h"

namespace weir::interp {

FrameAnchor& Interpreter::anchor() const {
  return *std::bit_cast<FrameAnchor*>(static_cast<char*>(thread_) + model_.thread.anchor);
}

Interpreter::Operands Interpreter::operandsOf(llvm::ArrayRef<NodeId> nodes) const {
  Operands operands;
  for (const NodeId id : nodes) {
    operands.types.push_back(running().function[id].type);
    operands.bits.push_back(registerBits(operands.types.back(), valueOf(id)));
  }
  return operands;
}

void Interpreter::runHook(Operands& roots, llvm::function_ref<void()> hook) {
  handedOut_.push_back(&roots);
  const auto takeBack = llvm::make_scope_exit([this] { handedOut_.pop_back(); });
  hook();
  throwIfAsked();
}

void Interpreter::throwIfAsked() const {
  if (anchor().exception != 0) trap(TrapKind::Exception);
}

void Interpreter::callFunction(NodeId id, const Node& node) {
  const FunctionPlan& callee =
      running().isBody ? plan_.body(node.callee()) : plan_.function(node.callee());
  // Any further operands are its state, which only inlining uses.
  pushFrame(callee,
            llvm::ArrayRef(inputValues(id)).take_front(callee.function.parameterTypes().size()));
}

void Interpreter::callExtern(NodeId id, const Node& node) {
  if (running().isBody) fault("a body of the model cannot use a symbol");
  Operands arguments = operandsOf(running().function.inputs(id));
  callSymbol(node, node.symbol(), arguments);
}

void Interpreter::callIndirect(NodeId id, const Node& node) {
  const llvm::ArrayRef<NodeId> inputs = running().function.inputs(id);
  const auto target = static_cast<uint64_t>(valueOf(inputs.front()));
  Operands arguments = operandsOf(inputs.drop_front());
  if (const std::optional<SymbolId> symbol = environment_.symbolAt(target)) {
    callSymbol(node, *symbol, arguments);
  } else if (environment_.functionAt(target) ||
             (target != 0 && (node.isLeafCall() || node.callsHost()))) {
    callTarget(node, target, arguments, node.isLeafCall());
  } else {
    trap(TrapKind::Type);
  }
}

void Interpreter::callSymbol(const Node& node, SymbolId id, Operands& arguments) {
  const Symbol& symbol = plan_.module()[id];
  if (symbol.kind != Symbol::Kind::Function || symbol.type != node.type ||
      !llvm::equal(symbol.parameterTypes, arguments.types)) {
    trap(TrapKind::Type);
  }
  const Hooks& hooks = environment_.hooks;
  if (environment_.targetOf(id) == 0 && hooks.onUnbound) {
    runHook(arguments, [&] { hooks.onUnbound(thread_, symbol.name); });
  }
  const uint64_t target = environment_.targetOf(id);
  if (target == 0) trap(TrapKind::Unbound);
  callTarget(node, target, arguments, symbol.isLeaf);
}

void Interpreter::callTarget(const Node& node, uint64_t target, const Operands& arguments,
                             bool isLeaf) {
  if (const std::optional<FunctionId> id = environment_.functionAt(target)) {
    const FunctionPlan& callee = plan_.function(*id);
    if (callee.function.resultType() != node.type ||
        !llvm::equal(callee.function.parameterTypes(), arguments.types)) {
      trap(TrapKind::Type);
    }
    pushFrame(callee, valuesFrom(arguments.types, arguments.bits));
    return;
  }
  const uint64_t result = callC(std::bit_cast<const void*>(target),
                                {arguments.types, node.type, model_.refs}, arguments.bits);
  if (!isLeaf) throwIfAsked();
  define(frames_.back().current, normalize(node.type, result));
}

int64_t Interpreter::takeSideExit(NodeId id) {
  const Hooks& hooks = environment_.hooks;
  if (!hooks.onSideExit) trap(TrapKind::Exit);
  const Function& function = running().function;
  const llvm::ArrayRef<NodeId> inputs = function.inputs(id);
  Operands operands = operandsOf(inputs);
  llvm::SmallVector<ExitedFrame, 2> frames;
  for (const FrameState& frame : framesIn(function, inputs)) {
    const auto first = static_cast<size_t>(frame.values.data() - inputs.data());
    frames.push_back({frame.id, std::span(operands.types).subspan(first, frame.values.size()),
                      std::span(operands.bits).subspan(first, frame.values.size())});
  }
  uint64_t result = 0;
  runHook(operands, [&] { result = hooks.onSideExit(thread_, {frames, function[id].line}); });
  return normalize(function.resultType(), result);
}

void Interpreter::throwException(const Node& node) const {
  const int64_t exception = valueOf(node.in[0]);
  require(exception != 0, node, TrapKind::Null);
  anchor().exception = exception;
  trap(TrapKind::Exception);
}

bool Interpreter::catchTrap(const Trap& trapped, size_t depth) {
  const Hooks& hooks = environment_.hooks;
  const bool isException = trapped.kind == TrapKind::Exception;
  // Compiled code would not have noticed a wrong type, so no handler may hide it.
  if (!isException && (!hooks.onTrap || trapped.kind == TrapKind::Type)) return false;
  const auto catches = [](const Frame& frame) {
    return frame.current != NodeId::None && frame.plan->function[frame.current].catches();
  };
  while (frames_.size() > depth && !catches(frames_.back())) frames_.pop_back();
  if (frames_.size() == depth) return false;
  if (!isException) {
    const uint64_t exception = hooks.onTrap(thread_, trapped);
    if (exception == 0) return false;
    anchor().exception = exception;
  }
  define(frames_.back().current, 0);
  return true;
}

}  // namespace weir::interp
