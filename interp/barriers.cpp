// The interpreter's side of the GC model: the thread's state, barriers and runtime entries.
#include <array>
#include <bit>

#include <fmt/core.h>

#include "interp/interpreter.h"
#include "interp/memory.h"
#include "ir/graph/evaluate.h"

namespace weir::interp {

int64_t Interpreter::loadThreadByte(int32_t offset) {
  ++counts_.loads;
  return static_cast<int64_t>(Location{std::bit_cast<uint64_t>(thread_) + offset, 0}.load());
}

bool Interpreter::testFlag(StateMask bit) {
  ++counts_.stateTests;
  if (!model_.hasFlags(bit)) return (loadThreadByte(*model_.thread.state) & bit) != 0;
  return loadThreadByte(*model_.thread.flags[std::countr_zero(bit)]) != 0;
}

bool Interpreter::passesGuard(Guard guard, StateMask mask) {
  if (guard == Guard::None || mask == 0) return true;
  ++counts_.branches;
  if (guard == Guard::State || !model_.hasFlags(mask)) {
    ++counts_.stateTests;
    return (loadThreadByte(*model_.thread.state) & mask) != 0;
  }
  bool any = false;
  for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
    if (const auto flag = static_cast<StateMask>(mask & (1U << bit))) any |= testFlag(flag);
  }
  return any;
}

int64_t Interpreter::runBarrier(const Barrier& barrier, Guard guard,
                                llvm::ArrayRef<int64_t> arguments) {
  if (!passesGuard(guard, barrier.mask)) return arguments.front();
  ++counts_.barrierBodies;
  const FunctionPlan& body = plan_.body(barrier.body);
  const int64_t result = run(body, arguments);
  return body.function.resultType() == Type::Void ? arguments.front() : result;
}

/// Gives what the barriers of the site make of the first argument.
int64_t Interpreter::applyBarriers(BarrierSite site, Values arguments) {
  for (const Barrier& barrier : model_.barriers) {
    if (barrier.site == site) arguments.front() = runBarrier(barrier, Guard::Flag, arguments);
  }
  return arguments.front();
}

int64_t Interpreter::compareReferences(const Node& node) {
  const auto addressOf = [this](NodeId input) {
    const bool isNarrow = running().function[input].type == Type::Narrow;
    return isNarrow ? static_cast<int64_t>(model_.refs.decode(valueOf(input))) : valueOf(input);
  };
  const int64_t a = addressOf(node.in[0]);
  const int64_t b = addressOf(node.in[1]);
  int64_t same = a == b ? 1 : 0;
  if (running().lacksBarriers() && a != 0 && b != 0) {
    same = applyBarriers(BarrierSite::RefComparison, {same, a, b});
  }
  return node.condition() == Condition::Eq ? same : same ^ 1;
}

int64_t Interpreter::callRuntime(NodeId id, const Node& node) {
  const RuntimeEntry& entry = model_.entryOf(node);
  const RuntimeFunction function = plan_.binding(node.immediate);
  if (function == nullptr) fault(fmt::format("runtime entry '{}' is not bound", entry.name));
  ++entryCalls_[node.immediate];
  const Values values = inputValues(id);
  std::array<uint64_t, kMaxRuntimeArguments> bits{};
  for (size_t i = 0; i < values.size(); ++i) {
    bits[i] = registerBits(entry.parameterTypes[i], values[i]);
  }
  return normalize(entry.resultType, function(thread_, bits[0], bits[1], bits[2]));
}

}  // namespace weir::interp
