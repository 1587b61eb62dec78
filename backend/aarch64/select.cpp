#include <bit>
#include <utility>

#include <aarch64/assembler-aarch64.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/hooks.h"
#include "backend/aarch64/registers.h"
#include "backend/aarch64/selector.h"
#include "ir/graph/evaluate.h"

namespace weir::backend::aarch64 {
namespace {

using Encodings = vixl::aarch64::Assembler;

constexpr uint8_t kLongestExtendedShift = 4;

}  // namespace

ArmSelector::ArmSelector(const Module& module, const Function& function, const Cfg& cfg,
                         const Schedule& schedule, Cpu cpu)
    : Selector(module, function, cfg, schedule, kConvention, cpu) {}

void ArmSelector::selectNode(NodeId id) {
  const Node& n = node(id);
  switch (n.op) {
    case Op::Add:
    case Op::Sub: return selectAddOrSub(id);
    case Op::Mul: return selectMultiply(id);
    case Op::MulHigh: return selectPlain(id, Opcode::MulHigh);
    case Op::And: return selectLogical(id, Opcode::And);
    case Op::Or: return selectLogical(id, Opcode::Or);
    case Op::Xor: return selectLogical(id, Opcode::Xor);
    case Op::Div:
    case Op::FloatDiv: return selectPlain(id, Opcode::Div);
    case Op::Rem: return selectPlain(id, Opcode::Rem);
    case Op::Shl: return selectShift(id, Opcode::Shl);
    case Op::Shr: return selectShift(id, Opcode::Shr);
    case Op::Sar: return selectShift(id, Opcode::Sar);
    case Op::Neg: return selectPlain(id, Opcode::Neg);
    case Op::Bitcast: return selectPlain(id, Opcode::Bitcast);
    case Op::Sext: return selectSignExtension(id);
    case Op::Convert:
      emit(Opcode::Convert, n.type).def(id).use(n.in[0])->immediate =
          static_cast<int64_t>(node(n.in[0]).type);
      return;
    case Op::Encode: return selectRecoding(id, Opcode::Encode);
    case Op::Decode: return selectRecoding(id, Opcode::Decode);
    case Op::Cmp:
    case Op::Same:
    case Op::GcTest: return selectSet(id);
    case Op::Select: return selectSelect(id);
    case Op::GcFlag:
    case Op::GcState:
    case Op::LoadRaw: return selectLoad(id);
    case Op::StoreRaw: return selectStore(id);
    case Op::CopyRaw: return selectCopyCall(id, Opcode::Address, kDestroyedByCopy);
    case Op::FillRaw: return selectFill(id);
    case Op::CasRaw:
    case Op::XchgRaw: return selectAtomic(id);
    case Op::Publish: emit(Opcode::OrderStores); return;
    case Op::Acquire: emit(Opcode::OrderLoads); return;
    default:
      if (!isCheck(n.op)) llvm_unreachable("expansion leaves no other opcode");
      selectCheck(id);
  }
}

// Operands.

std::optional<int64_t> ArmSelector::constantOf(NodeId id) const {
  const Node& n = node(id);
  if (n.op != Op::Const || isFloat(n.type)) return std::nullopt;
  return n.immediate;
}

ArmSelector::Modified ArmSelector::modified(NodeId id, bool mayExtend) const {
  const Node& n = node(id);
  if (mayExtend && isFoldable(id, Op::Sext)) return {n.in[0], Modifier::SignExtend};
  if ((n.op != Op::Shl && n.op != Op::Shr && n.op != Op::Sar) || !isLocal(id)) return {id};
  const std::optional<int64_t> count = constantOf(n.in[1]);
  if (!count) return {id};
  const auto amount = static_cast<uint8_t>(*count & (bitsOf(id) - 1));
  if (n.op != Op::Shl) return {n.in[0], n.op == Op::Shr ? Modifier::Shr : Modifier::Sar, amount};
  if (mayExtend && amount <= kLongestExtendedShift && isFoldable(n.in[0], Op::Sext)) {
    return {node(n.in[0]).in[0], Modifier::SignExtend, amount};
  }
  return {n.in[0], Modifier::Shl, amount};
}

Selector::Emitted ArmSelector::addModified(Emitted emitted, Modified operand) {
  emitted->condition = static_cast<uint8_t>(operand.modifier);
  emitted->indexShift = operand.amount;
  return emitted.use(operand.value);
}

Selector::Emitted ArmSelector::useOrZero(Emitted emitted, NodeId id, Role role) const {
  if (isFloat(emitted->type) || !node(id).isConstant(0)) return emitted.add(id, role);
  return emitted.reserved(kZero);
}

// Arithmetic.

void ArmSelector::selectPlain(NodeId id, Opcode opcode) {
  const Emitted emitted = emit(opcode, arithmeticType(node(id).type)).def(id);
  for (const NodeId input : inputs(id)) emitted.use(input);
}

void ArmSelector::selectFlexible(NodeId id, Opcode opcode) {
  const Node& n = node(id);
  const bool mayExtend = opcode == Opcode::Add || opcode == Opcode::Sub;
  NodeId left = n.in[0];
  NodeId right = n.in[1];
  if (isCommutative(n.op) && modified(right, mayExtend).value == right &&
      modified(left, mayExtend).value != left) {
    std::swap(left, right);
  }
  addModified(emit(opcode, widthOf(n.type)).def(id).use(withoutAddressOf(left)),
              modified(right, mayExtend));
}

void ArmSelector::selectAddOrSub(NodeId id) {
  const Node& n = node(id);
  const bool isAdd = n.op == Op::Add;
  const Opcode opcode = isAdd ? Opcode::Add : Opcode::Sub;
  // A fused multiply-add rounds once, where the IR rounds twice.
  if (isFloat(n.type)) return selectPlain(id, opcode);
  const Type type = widthOf(n.type);

  if (const auto value = constantOf(n.in[1]);
      value && llvm::isInt<32>(*value) && Encodings::IsImmAddSub(std::abs(*value))) {
    emit(isAdd == (*value >= 0) ? Opcode::Add : Opcode::Sub, type)
        .def(id)
        .use(n.in[0])
        .immediate(std::abs(*value));
    return;
  }
  for (const unsigned side : {1U, 0U}) {
    if (!isFoldable(n.in[side], Op::Mul) || (side == 0 && !isAdd)) continue;
    const Node& product = node(n.in[side]);
    emit(isAdd ? Opcode::MulAdd : Opcode::MulSub, type)
        .def(id)
        .use(product.in[0])
        .use(product.in[1])
        .use(n.in[1 - side]);
    return;
  }
  selectFlexible(id, opcode);
}

// x * (2^k + 1) is x + (x << k).
void ArmSelector::selectMultiply(NodeId id) {
  const Node& n = node(id);
  const int64_t factor = constantOf(n.in[1]).value_or(0);
  if (factor < 3 || !llvm::isPowerOf2_64(factor - 1)) return selectPlain(id, Opcode::Mul);
  addModified(emit(Opcode::Add, n.type).def(id).use(n.in[0]),
              {n.in[0], Modifier::Shl, static_cast<uint8_t>(llvm::Log2_64(factor))});
}

void ArmSelector::selectLogical(NodeId id, Opcode opcode) {
  const Node& n = node(id);
  const Type type = widthOf(n.type);
  if (const auto value = constantOf(n.in[1])) {
    const uint64_t bits = registerBits(type, *value);
    if (opcode == Opcode::Xor && *value == -1) {
      emit(Opcode::Not, type).def(id).use(n.in[0]);
      return;
    }
    if (opcode == Opcode::And && selectBitField(id, bits)) return;
    if (Encodings::IsImmLogical(bits, bitsOf(id))) {
      emit(opcode, type).def(id).use(n.in[0]).immediate(static_cast<int64_t>(bits));
      return;
    }
  }
  for (const unsigned side : {1U, 0U}) {
    const Node& other = node(n.in[side]);
    if (opcode == Opcode::And && isFoldable(n.in[side], Op::Xor) && constantOf(other.in[1]) == -1) {
      emit(Opcode::AndNot, type).def(id).use(n.in[1 - side]).use(other.in[0]);
      return;
    }
  }
  selectFlexible(id, opcode);
}

// (x >> k) & (2^n - 1), where all n bits come from x.
bool ArmSelector::selectBitField(NodeId id, uint64_t mask) {
  const Modified source = modified(node(id).in[0], false);
  const auto width = static_cast<unsigned>(std::popcount(mask));
  if (source.modifier == Modifier::Shl || !llvm::isMask_64(mask) ||
      source.amount + width > bitsOf(id)) {
    return false;
  }
  emit(Opcode::ExtractBits, node(id).type).def(id).use(source.value).immediate(width)->indexShift =
      source.amount;
  return true;
}

void ArmSelector::selectShift(NodeId id, Opcode opcode) {
  const Node& n = node(id);
  const std::optional<int64_t> count = constantOf(n.in[1]);
  if (!count) return selectPlain(id, opcode);
  emit(opcode, n.type).def(id).use(withoutAddressOf(n.in[0])).immediate(*count & (bitsOf(id) - 1));
}

void ArmSelector::selectRecoding(NodeId id, Opcode opcode) {
  const Emitted emitted = emit(opcode).def(id).use(node(id).in[0]);
  if (model().refs.mode != RefMode::Based) return;
  emitted.add({heapBase(), Role::Use}).immediate(isNonNull(id) ? 0 : 1);
}

MachineFunction select(const Module& module, const Function& function, const Cfg& cfg,
                       const Schedule& schedule, Cpu cpu) {
  return ArmSelector(module, function, cfg, schedule, cpu).run();
}

}  // namespace weir::backend::aarch64
