// What all targets do alike for accesses, fills and copies.
#include <llvm/Support/MathExtras.h>

#include "backend/fill_plan.h"
#include "backend/selector.h"

namespace weir::backend {

Type Selector::memoryType(NodeId access) const {
  const Node& n = node(access);
  if (!isRawAccess(n.op) || n.storage == Type::Bool) return Type::U8;
  return kSmallIntegers.contains(n.storage) ? n.storage : arithmeticType(n.storage);
}

int32_t Selector::displacementOf(NodeId access) const {
  const Node& n = node(access);
  if (isRawAccess(n.op)) return static_cast<int32_t>(n.immediate);
  const ThreadLayout& thread = model().thread;
  return n.op == Op::GcState ? *thread.state : *thread.flags[std::countr_zero(n.mask())];
}

void Selector::addAddress(Emitted emitted, NodeId access, Role role) {
  const Node& n = node(access);
  emitted->displacement = displacementOf(access);
  if (!isRawAccess(n.op)) return addBase(emitted, NodeId::None, role);
  const NodeId base = withoutNoOps(inputs(access)[0]);
  if (n.hasRawIndex()) {
    addBase(emitted, base, role);
    addIndex(emitted, inputs(access).back(), n.indexShift(), role);
  } else if (node(base).op == Op::Decode && shouldFoldDecode(base)) {
    // What is accessed is not null, so its decoding is an addressing mode.
    if (model().refs.mode == RefMode::Based) emitted.add({heapBase(), role})->hasBase = true;
    addIndex(emitted, node(base).in[0], RefEncoding::kShift, role);
  } else {
    addBase(emitted, base, role);
  }
}

void Selector::addBase(Emitted emitted, NodeId base, Role role) const {
  emitted->hasBase = true;
  if (base == NodeId::None || node(base).op == Op::Thread) {
    emitted.reserved(thread_);
  } else {
    emitted.add(base, role);
  }
}

void Selector::addIndex(Emitted emitted, NodeId index, unsigned shift, Role role) {
  emitted->hasIndex = true;
  emitted->indexShift = static_cast<uint8_t>(shift);
  emitted.add(index, role);
}

std::optional<uint16_t> Selector::shortFillBytes(NodeId fill, uint32_t widestStore) const {
  const Node& count = node(inputs(fill)[2]);
  const unsigned shift = model().rawSizeShiftOf(node(fill).storage);
  const uint64_t most = (kMostInlineStores * widestStore) >> shift;
  if (count.op != Op::Const || static_cast<uint64_t>(count.immediate) > most) return std::nullopt;
  const int64_t bytes = count.immediate << shift;
  if (!llvm::isInt<32>(node(fill).immediate + bytes)) return std::nullopt;
  return static_cast<uint16_t>(bytes);
}

Selector::Emitted Selector::emitShortFill(AnyOpcode opcode, NodeId fill, uint16_t bytes) {
  const Emitted emitted = emit(opcode.number, memoryType(fill));
  emitted->byteCount = bytes;
  const NodeId value = inputs(fill)[1];
  if (node(value).op != Op::Const) return emitted.use(value);
  return emitted.immediate(static_cast<int64_t>(
      repeated(node(value).immediate, model().rawSizeShiftOf(node(fill).storage))));
}

void Selector::selectFillCall(NodeId fill, AnyOpcode address, AnyOpcode bitcast,
                              RegisterSet destroyed) {
  const ValueId to = newValue();
  addAddress(emit(address.number, Type::I64).add({to, Role::Def}), fill);
  const NodeId value = inputs(fill)[1];
  if (!isFloat(node(value).type)) return selectStubCall(fill, to, valueOf(value), destroyed);
  const ValueId bits = newValue();
  emit(bitcast.number, widthOf(node(value).type)).add({bits, Role::Def}).use(value);
  selectStubCall(fill, to, bits, destroyed);
}

// The addresses are no references, but no safepoint lies between them and the call.
void Selector::selectCopyCall(NodeId copy, AnyOpcode address, RegisterSet destroyed) {
  const auto addressAt = [&](size_t base) {
    const ValueId result = newValue();
    const Emitted sum = emit(address.number, Type::I64).add({result, Role::Def});
    addBase(sum, inputs(copy)[base], Role::Use);
    addIndex(sum, inputs(copy)[base + 1], 0, Role::Use);
    return result;
  };
  const ValueId from = addressAt(0);
  selectStubCall(copy, addressAt(2), from, destroyed);
}

void Selector::selectStubCall(NodeId id, ValueId to, ValueId second, RegisterSet destroyed) {
  const bool fills = node(id).op == Op::FillRaw;
  const auto& arguments = convention_.generalArguments;
  const Emitted call = emit(fills ? CommonOpcode::CallFill : CommonOpcode::CallCopy)
                           .immediate(model().rawSizeShiftOf(node(id).storage))
                           .add({to, Role::Use, arguments[0], true})
                           .add({second, Role::Use, arguments[1], true})
                           .use(inputs(id)[fills ? 2 : 4], arguments[2]);
  for (const Register reg : destroyed) call.clobber(reg);
}

}  // namespace weir::backend
