#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/registers.h"
#include "backend/x86_64/selector.h"

namespace weir::backend::x86_64 {

void X86Selector::selectLoad(NodeId id) {
  addMemory(emit(Opcode::Load, memoryType(id)).def(id), id);
}

void X86Selector::selectStore(NodeId id) {
  const NodeId value = inputs(id)[1];
  const Node& source = node(value);
  Type type = memoryType(id);
  // A float constant is stored as its bits.
  const bool isImmediate = source.op == Op::Const &&
                           (widthOf(source.type) == Type::I32 || llvm::isInt<32>(source.immediate));
  if (isImmediate && isFloat(type)) type = widthOf(type);
  const Emitted store = emit(Opcode::Store, type);
  addMemory(
      isImmediate ? store.immediate(static_cast<int32_t>(source.immediate)) : store.use(value), id);
}

void X86Selector::selectFill(NodeId id) {
  if (const auto bytes = shortFillBytes(id, vectorBytes(cpu()))) {
    if (*bytes != 0) addMemory(emitShortFill(Opcode::ShortFill, id, *bytes), id);
    return;
  }
  if (fillsWithMasks(cpu()) && node(inputs(id)[2]).op != Op::Const &&
      llvm::isInt<32>(node(id).immediate + kLineBytes)) {
    const Emitted fill =
        emit(Opcode::MaskedFill, memoryType(id)).use(inputs(id)[1]).use(inputs(id)[2]);
    // It accesses nothing if the count is 0, so it is no null check.
    return addAddress(fill.clobber(kMaskTemporary).temporary(), id);
  }
  selectFillCall(id, Opcode::Lea, Opcode::Bitcast, kDestroyedByFill);
}

void X86Selector::selectCopy(NodeId id) { selectCopyCall(id, Opcode::Lea, kDestroyedByCopy); }

void X86Selector::selectCompareExchange(NodeId id) {
  const llvm::ArrayRef<NodeId> in = inputs(id);
  addMemory(emit(Opcode::CompareExchange, memoryType(id)).use(in[2]).use(in[1], kRax).clobber(kRax),
            id);
  if (isUsed(id)) emit(Opcode::Set).def(id).when(kEqual);
}

void X86Selector::selectUpdate(NodeId id) {
  const Op op = node(id).op;
  const Type type = memoryType(id);
  const NodeId value = inputs(id)[1];
  if (op == Op::XchgRaw || (op == Op::FetchAddRaw && isUsed(id))) {
    const Opcode opcode = op == Op::XchgRaw ? Opcode::Exchange : Opcode::ExchangeAdd;
    return addMemory(emit(opcode, type).def(id).use(value), id, Role::LateUse);
  }
  const Emitted update = emit(isUsed(id) ? Opcode::UpdateInLoop : Opcode::Update, type);
  update->condition = static_cast<uint8_t>(updateOf(op));
  if (isUsed(id)) {
    return addMemory(update.def(id, kRax).temporary().lateUse(value), id, Role::LateUse);
  }
  const std::optional<int64_t> constant = immediateOf(value);
  addMemory(constant ? update.immediate(*constant) : update.use(value), id);
}

// This target keeps every order but that of a store and a later load.
void X86Selector::selectFence(Op op) {
  if (op == Op::Fence) emit(Opcode::Fence);
}

}  // namespace weir::backend::x86_64
