#include <cmath>

#include "backend/selector.h"

namespace weir::backend {
namespace {

int64_t remainderFunction(Type type) {
  float (*const single)(float, float) = std::fmod;
  double (*const twice)(double, double) = std::fmod;
  return type == Type::F32 ? reinterpret_cast<int64_t>(single) : reinterpret_cast<int64_t>(twice);
}

}  // namespace

bool Selector::selectLinkage(NodeId id) {
  const Node& current = node(id);
  switch (current.op) {
    case Op::Call: selectCall(id, CommonOpcode::Call, current.immediate); break;
    case Op::FloatRem:
      selectCall(id, CommonOpcode::CallHost, remainderFunction(current.type));
      break;
    case Op::GcCall: selectRuntimeCall(id); break;
    default: return false;
  }
  return true;
}

void Selector::selectCall(NodeId id, CommonOpcode opcode, int64_t callee) {
  llvm::SmallVector<std::pair<NodeId, Register>, 8> inRegisters;
  ArgumentPlaces places(convention_);
  for (const NodeId argument : inputs(id)) {
    const ArgumentPlaces::Place place = places.next(node(argument).type);
    if (place.reg == Register::None) {
      emit(CommonOpcode::StoreArgument).use(argument).immediate(place.index);
    } else {
      inRegisters.push_back({argument, place.reg});
    }
  }
  const Emitted call = emit(opcode).immediate(callee);
  call->isCall = true;
  call->isSafepoint = model().maySafepoint(node(id));
  for (const auto& [argument, reg] : inRegisters) call.use(argument, reg);
  if (isUsed(id)) call.def(id, convention_.resultOf(node(id).type));
  machine_.makesCalls = true;
  machine_.outgoingStackArguments = std::max(machine_.outgoingStackArguments, places.stackSlots());
}

void Selector::selectRuntimeCall(NodeId id) {
  const Emitted call = emit(CommonOpcode::CallRuntime).immediate(node(id).immediate);
  call->isSafepoint = model().maySafepoint(node(id));
  for (const NodeId argument : inputs(id)) call.use(argument);
  if (node(id).type != Type::Void) call.def(id);
}

}  // namespace weir::backend
