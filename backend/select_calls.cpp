#include <llvm/ADT/DenseMap.h>

#include "backend/selector.h"
#include "ir/graph/frame_state.h"

namespace weir::backend {
namespace {

// So many arguments fit the registers of any host.
constexpr size_t kFewArguments = 6;

Symbol symbolOf(const Node& node) {
  const bool isFunction = infoOf(node.op).subject == Subject::Callee;
  return {isFunction ? Symbol::Kind::Function : Symbol::Kind::Declared,
          static_cast<uint32_t>(node.immediate)};
}

}  // namespace

bool Selector::selectLinkage(NodeId id, const Block& block) {
  const Node& current = node(id);
  switch (current.op) {
    case Op::Call:
    case Op::CallExtern:
      selectCall(id, block, symbolOf(current), current.op == Op::CallExtern);
      break;
    case Op::CallIndirect:
      selectCall(id, block,
                 current.callsHost() ? std::optional(Symbol::of(Stub::CallHost)) : std::nullopt,
                 true);
      break;
    case Op::FloatRem:
      selectCall(id, block, Symbol{Symbol::Kind::Remainder, current.type == Type::F32 ? 0U : 1U},
                 true);
      break;
    case Op::GcCall: selectRuntimeCall(id); break;
    case Op::FunctionAddress:
    case Op::SymbolAddress: selectAddress(valueOf(id), symbolOf(current)); break;
    case Op::LoadConstant: selectConstantLoad(id); break;
    case Op::Exit: selectExit(id); break;
    case Op::Throw:
      emit(CommonOpcode::Trap).immediate(static_cast<int64_t>(TrapKind::Exception));
      break;
    case Op::Unreachable:
      emit(CommonOpcode::Trap).immediate(static_cast<int64_t>(TrapKind::Unreachable));
      break;
    default: return false;
  }
  return true;
}

void Selector::selectCall(NodeId id, const Block& block, std::optional<Symbol> symbol,
                          bool mayBeC) {
  llvm::SmallVector<std::pair<NodeId, Register>, 8> inRegisters;
  llvm::ArrayRef<NodeId> arguments = inputs(id);
  if (node(id).op == Op::CallIndirect) {
    inRegisters.push_back({arguments.front(), convention_.callee});
    arguments = arguments.drop_front();
  }
  Callee callee{.symbol = symbol, .catches = node(id).catches()};
  ArgumentPlaces places(convention_);
  for (const NodeId argument : arguments) {
    const Type type = node(argument).type;
    if (mayBeC && arguments.size() > kFewArguments) callee.argumentTypes.push_back(type);
    const ArgumentPlaces::Place place = places.next(type);
    if (place.reg == Register::None) {
      emit(CommonOpcode::StoreArgument).use(argument).immediate(place.index);
    } else {
      inRegisters.push_back({argument, place.reg});
    }
  }
  callee.stackWords = places.stackSlots();

  const Emitted call = emit(CommonOpcode::Call).immediate(std::ssize(machine_.callees));
  machine_.callees.push_back(std::move(callee));
  call->isCall = true;
  call->isSafepoint = model().maySafepoint(node(id));
  for (const auto& [argument, reg] : inRegisters) call.use(argument, reg);
  if (isUsed(id)) {
    call.def(id, convention_.resultOf(node(id).type));
    if (mayBeC) call->type = extendedFrom(node(id).type, model().refs.sizeShift());
  }
  // A cold call checks the stack and completes the frame itself, which spares the prologue both.
  machine_.makesCalls |= !block.isCold || places.stackSlots() != 0;
  machine_.outgoingStackArguments = std::max(machine_.outgoingStackArguments, places.stackSlots());
}

void Selector::selectRuntimeCall(NodeId id) {
  const Emitted call = emit(CommonOpcode::CallRuntime).immediate(node(id).immediate);
  call->isSafepoint = model().maySafepoint(node(id));
  for (const NodeId argument : inputs(id)) call.use(argument);
  if (node(id).type != Type::Void) call.def(id);
}

void Selector::selectAddress(ValueId result, Symbol symbol) {
  emit(CommonOpcode::Address).add({result, Role::Def}).immediate(std::ssize(machine_.callees));
  machine_.callees.push_back({.symbol = symbol});
}

void Selector::selectConstantLoad(NodeId id) {
  const ValueId address = newValue();
  selectAddress(address, symbolOf(node(id)));
  Type type = node(id).storage == Type::Bool ? Type::U8 : node(id).storage;
  if (!kSmallIntegers.contains(type)) type = arithmeticType(type);
  emit(CommonOpcode::LoadConstant, type).def(id).add({address, Role::Use})->hasBase = true;
}

// An exit takes its values wherever they are, and is no call to the allocator. So a guard costs the
// hot code neither a frame nor a move.
void Selector::selectExit(NodeId id) {
  const Emitted emitted = emit(CommonOpcode::Exit).immediate(std::ssize(machine_.exits));
  emitted->isSafepoint = true;
  ExitDescription& exit = machine_.exits.emplace_back();
  exit.values.reserve(inputs(id).size());
  llvm::DenseMap<uint32_t, uint32_t> operandOf(node(id).inputCount);
  for (const FrameState& frame : framesIn(function_, inputs(id))) {
    exit.frames.push_back({frame.id, static_cast<uint32_t>(frame.values.size())});
    for (const NodeId input : frame.values) {
      const ValueId value = valueOf(input);
      const Value& facts = machine_.values[value];
      ExitValue& entry = exit.values.emplace_back(ExitValue{
          node(input).type, ExitValue::Place::Constant, static_cast<int64_t>(facts.bits)});
      if (facts.source == Value::Source::ThreadRegister) entry.place = ExitValue::Place::Thread;
      if (facts.isConstant()) continue;
      const auto [known, isNew] = operandOf.try_emplace(indexOf(value), emitted->operandCount);
      if (isNew) emitted.useOrSlot(input);
      entry.place = ExitValue::Place::Operand;
      entry.where = known->second;
    }
  }
}

}  // namespace weir::backend
