// Two accesses become one `ldp` or `stp` if nothing with an effect lies between them and they touch
// neighbouring words of one object. Each half of a pair is still a single access, so nothing tears.
// A pair of stores takes the place of the later one, and a pair of loads that of the earlier one:
// there the operands of both exist, and neither result has been needed.
#include <cstdlib>
#include <utility>

#include <aarch64/assembler-aarch64.h>

#include "backend/aarch64/fill_stores.h"
#include "backend/aarch64/registers.h"
#include "backend/aarch64/selector.h"

namespace weir::backend::aarch64 {

// Each access then takes one more instruction, but the address takes no register.
bool ArmSelector::shouldFoldDecode(NodeId decode) {
  return !isUsed(decode) &&
         (hasOneUse(decode) || (model().refs.mode == RefMode::Based && !isNonNull(decode)));
}

// A float's zero comes from the zero register, like any other.
Type ArmSelector::transferredType(NodeId access) const {
  const Type type = memoryType(access);
  const bool storesZero = node(access).op == Op::StoreRaw && node(inputs(access)[1]).isConstant(0);
  return storesZero && isFloat(type) ? widthOf(type) : type;
}

NodeId ArmSelector::partnerOf(NodeId access) const {
  const Node& later = node(access);
  const Node& earlier = node(later.effect);
  if (!isRawAccess(later.op) || earlier.op != later.op) return NodeId::None;
  const Type type = transferredType(access);
  const unsigned shift = sizeShift(type, 0);
  const auto indexOf = [this](NodeId id) {
    return node(id).hasRawIndex() ? withoutNoOps(inputs(id).back()) : NodeId::None;
  };
  const bool isPair =
      shift >= 2 && transferredType(later.effect) == type &&
      withoutNoOps(inputs(access)[0]) == withoutNoOps(inputs(later.effect)[0]) &&
      indexOf(access) == indexOf(later.effect) && later.indexShift() == earlier.indexShift() &&
      std::abs(later.immediate - earlier.immediate) == int64_t{1} << shift &&
      vixl::aarch64::Assembler::IsImmLSPair(std::min(later.immediate, earlier.immediate), shift);
  return isPair ? later.effect : NodeId::None;
}

void ArmSelector::selectLoad(NodeId id) {
  if (NodeId other = std::exchange(paired_, NodeId::None); other != NodeId::None) {
    if (node(other).immediate < node(id).immediate) std::swap(id, other);
    return addMemory(emit(Opcode::LoadPair, memoryType(id)).def(id).def(other), id);
  }
  if (const NodeId partner = partnerOf(id); partner != NodeId::None) {
    paired_ = id;
    valueOf(partner);  // Now it is sure to be selected.
    return;
  }
  addMemory(emit(Opcode::Load, memoryType(id)).def(id), id);
}

void ArmSelector::selectStore(NodeId id) {
  if (std::exchange(paired_, NodeId::None) != NodeId::None) return;
  const Type type = transferredType(id);
  NodeId other = partnerOf(id);
  if (other == NodeId::None) {
    return addMemory(useOrZero(emit(Opcode::Store, type), inputs(id)[1]), id);
  }
  paired_ = id;
  if (node(other).immediate < node(id).immediate) std::swap(id, other);
  const Emitted pair = emit(Opcode::StorePair, type);
  addMemory(useOrZero(useOrZero(pair, inputs(id)[1]), inputs(other)[1]), id);
}

void ArmSelector::selectFill(NodeId id) {
  const uint32_t widest = pairBytes(cpu().has(CpuFeature::SimdFill) ? kFloatScratch : kScratch);
  if (const auto bytes = shortFillBytes(id, widest)) {
    if (*bytes != 0) addMemory(emitShortFill(Opcode::ShortFill, id, *bytes), id);
    return;
  }
  selectFillCall(id, Opcode::Address, Opcode::Bitcast, kDestroyedByFill);
}

void ArmSelector::selectCopy(NodeId id) { selectCopyCall(id, Opcode::Address, kDestroyedByCopy); }

void ArmSelector::selectCompareExchange(NodeId id) {
  const llvm::ArrayRef<NodeId> in = inputs(id);
  addMemory(useOrZero(useOrZero(emit(Opcode::CompareExchange, memoryType(id)), in[1]), in[2]), id);
  if (isUsed(id)) emit(Opcode::Set).def(id).when(kEqual);
}

// Even an unused result has a register: with the zero register, the load would not acquire.
void ArmSelector::selectUpdate(NodeId id) {
  const bool isExchange = node(id).op == Op::XchgRaw;
  const bool loops = !cpu().has(CpuFeature::Lse);
  // An exclusive loop reads its operands again after it has written the result.
  const Role role = loops ? Role::LateUse : Role::Use;
  const Emitted update =
      emit(isExchange ? Opcode::Exchange : Opcode::Update, memoryType(id)).def(id);
  useOrZero(update, inputs(id)[1], role);
  if (!isExchange) update->condition = static_cast<uint8_t>(updateOf(node(id).op));
  if (!isExchange && loops) update.temporary();
  addMemory(update, id, role);
}

void ArmSelector::selectFence(Op op) {
  if (op == Op::Publish) {
    emit(Opcode::OrderStores);
  } else {
    emit(op == Op::Acquire ? Opcode::OrderLoads : Opcode::OrderAll);
  }
}

}  // namespace weir::backend::aarch64
