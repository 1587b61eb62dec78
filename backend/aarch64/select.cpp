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
    : Selector(module, function, cfg, schedule, kConvention,
               threadRegister(module.model().thread).chosen, cpu) {}

void ArmSelector::selectArithmetic(NodeId id) {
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
    case Op::UMulHigh: return selectPlain(id, Opcode::UMulHigh);
    case Op::UDiv: return selectPlain(id, Opcode::UDiv);
    case Op::URem: return selectPlain(id, Opcode::URem);
    case Op::Rotr: return selectShift(id, Opcode::Rotr);
    case Op::Min: return selectPlain(id, Opcode::Min);
    case Op::Max: return selectPlain(id, Opcode::Max);
    case Op::Abs: return selectPlain(id, Opcode::Abs);
    case Op::Sqrt: return selectPlain(id, Opcode::Sqrt);
    case Op::Floor: return selectPlain(id, Opcode::Floor);
    case Op::Ceil: return selectPlain(id, Opcode::Ceil);
    case Op::Nearest: return selectPlain(id, Opcode::Nearest);
    case Op::Clz: return selectPlain(id, Opcode::Clz);
    case Op::Ctz: return selectPlain(id, Opcode::Ctz);
    case Op::Popcount: return selectPlain(id, Opcode::Popcount);
    case Op::Bswap: return selectPlain(id, Opcode::Bswap);
    case Op::Convert: return emitConversion(Opcode::Convert, id);
    default: llvm_unreachable("expansion leaves no other opcode");
  }
}

// Operands.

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

void ArmSelector::selectFlexible(NodeId id, Opcode opcode, ValueId result) {
  const Node& n = node(id);
  const bool mayExtend = opcode <= Opcode::SubWithFlags;
  NodeId left = n.in[0];
  NodeId right = n.in[1];
  if (isCommutative(n.op) && modified(right, mayExtend).value == right &&
      modified(left, mayExtend).value != left) {
    std::swap(left, right);
  }
  addModified(
      emit(opcode, widthOf(node(left).type)).add({result, Role::Def}).use(withoutAddressOf(left)),
      modified(right, mayExtend));
}

bool ArmSelector::addsImmediate(NodeId id, Opcode opcode, Opcode opposite, ValueId result) {
  const Node& n = node(id);
  const std::optional<int64_t> value = constantOf(n.in[1]);
  if (!value || !llvm::isInt<32>(*value) || !Encodings::IsImmAddSub(std::abs(*value))) return false;
  emit(*value >= 0 ? opcode : opposite, widthOf(node(n.in[0]).type))
      .add({result, Role::Def})
      .use(n.in[0])
      .immediate(std::abs(*value));
  return true;
}

uint8_t ArmSelector::testOverflow(NodeId id) {
  const Node& n = node(id);
  const ValueId result = resultOfOverflowTest();
  if (n.op == Op::MulOverflows) {
    emit(Opcode::MulWithFlags, node(n.in[0]).type)
        .add({result, Role::Def})
        .use(n.in[0])
        .use(n.in[1]);
    return kNotEqual;
  }
  Opcode opcode = Opcode::AddWithFlags;
  Opcode opposite = Opcode::SubWithFlags;
  if (n.op == Op::SubOverflows) std::swap(opcode, opposite);
  if (!addsImmediate(id, opcode, opposite, result)) selectFlexible(id, opcode, result);
  return kOverflow;
}

void ArmSelector::selectAddOrSub(NodeId id) {
  const Node& n = node(id);
  const bool isAdd = n.op == Op::Add;
  const Opcode opcode = isAdd ? Opcode::Add : Opcode::Sub;
  // A fused multiply-add rounds once, where the IR rounds twice.
  if (isFloat(n.type)) return selectPlain(id, opcode);
  const Type type = widthOf(n.type);

  if (addsImmediate(id, opcode, isAdd ? Opcode::Sub : Opcode::Add, valueOf(id))) return;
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
  selectFlexible(id, opcode, valueOf(id));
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
  selectFlexible(id, opcode, valueOf(id));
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

void ArmSelector::selectExtension(NodeId id, Extension extension) {
  const auto [value, bits, isSigned] = extension;
  if (node(id).op == Op::And && selectBitField(id, llvm::maskTrailingOnes<uint64_t>(bits))) return;
  if (isSigned && bits == 32 && node(value).op == Op::LoadRaw && memoryType(value) == Type::I32 &&
      canFold(value) && !isUsed(value)) {
    return addMemory(emit(Opcode::LoadSigned, Type::I32).def(id), value);
  }
  emit(isSigned ? Opcode::SignExtend : Opcode::ExtractBits, node(id).type)
      .def(id)
      .use(value)
      .immediate(bits);
}

void ArmSelector::selectRecoding(NodeId id) {
  const Opcode opcode = node(id).op == Op::Encode ? Opcode::Encode : Opcode::Decode;
  const Emitted emitted = emit(opcode).def(id).use(node(id).in[0]);
  if (model().refs.mode != RefMode::Based) return;
  emitted.add({heapBase(), Role::Use}).immediate(isNonNull(id) ? 0 : 1);
}

MachineFunction select(const Module& module, const Function& function, const Cfg& cfg,
                       const Schedule& schedule, Cpu cpu) {
  return ArmSelector(module, function, cfg, schedule, cpu).run();
}

}  // namespace weir::backend::aarch64
