#include <utility>

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/hooks.h"
#include "backend/x86_64/registers.h"
#include "backend/x86_64/selector.h"

namespace weir::backend::x86_64 {

X86Selector::X86Selector(const Module& module, const Function& function, const Cfg& cfg,
                         const Schedule& schedule, Cpu cpu)
    : Selector(module, function, cfg, schedule, kConvention,
               threadRegister(module.model().thread).chosen, cpu) {}

void X86Selector::selectArithmetic(NodeId id) {
  const Node& n = node(id);
  switch (n.op) {
    case Op::Add: return selectAdd(id);
    case Op::Sub: return selectBinary(id, Opcode::Sub);
    case Op::Mul:
      if (!selectSmallMultiple(id, id, 0)) selectBinary(id, Opcode::Mul);
      return;
    case Op::And: return selectBinary(id, Opcode::And);
    case Op::Or: return selectBinary(id, Opcode::Or);
    case Op::Xor: return selectBinary(id, Opcode::Xor);
    case Op::FloatDiv: return selectBinary(id, Opcode::FloatDiv);
    case Op::Min: return selectBinary(id, Opcode::Min);
    case Op::Max: return selectBinary(id, Opcode::Max);
    case Op::Shl: return selectShift(id, Opcode::Shl);
    case Op::Shr: return selectShift(id, Opcode::Shr);
    case Op::Sar: return selectShift(id, Opcode::Sar);
    case Op::Rotr: return selectShift(id, Opcode::Rotr);
    case Op::Div: return selectDivision(id, Opcode::Div);
    case Op::Rem: return selectDivision(id, Opcode::Rem);
    case Op::UDiv:
    case Op::URem: return selectDivision(id, Opcode::UDiv);
    case Op::MulHigh:
    case Op::UMulHigh:
      emit(n.op == Op::MulHigh ? Opcode::MulHigh : Opcode::UMulHigh, n.type)
          .def(id, kRdx)
          .use(n.in[1], kRax)
          .use(n.in[0])
          .clobber(kRax);
      return;
    case Op::Neg: selectUnary(id, Opcode::Neg); return;
    case Op::Abs: selectUnary(id, Opcode::Abs); return;
    case Op::Sqrt: selectUnary(id, Opcode::Sqrt); return;
    case Op::Bswap: selectUnary(id, Opcode::Bswap); return;
    case Op::Bitcast: selectUnary(id, Opcode::Bitcast); return;
    case Op::Clz: return selectBitCount(id, Opcode::Clz, CpuFeature::Lzcnt);
    case Op::Ctz: return selectBitCount(id, Opcode::Ctz, CpuFeature::Bmi1);
    case Op::Popcount: return selectBitCount(id, Opcode::Popcount, CpuFeature::Popcnt);
    case Op::Floor: return selectRounding(id, Rounding::Down);
    case Op::Ceil: return selectRounding(id, Rounding::Up);
    case Op::Nearest: return selectRounding(id, Rounding::Nearest);
    case Op::Convert: return emitConversion(Opcode::Convert, id);
    default: llvm_unreachable("expansion leaves no other opcode");
  }
}

// Operands.

std::optional<int64_t> X86Selector::immediateOf(NodeId id) const {
  const std::optional<int64_t> value = constantOf(id);
  return value && llvm::isInt<32>(*value) ? value : std::nullopt;
}

bool X86Selector::isFoldableRead(NodeId id, Type type) const {
  const Op op = node(id).op;
  return (op == Op::LoadRaw || op == Op::GcFlag || op == Op::GcState) && canFold(id) &&
         memoryType(id) == type;
}

void X86Selector::addSource(Emitted emitted, NodeId id, Role role, bool mayFold) {
  if (const auto value = immediateOf(id)) {
    emitted.immediate(*value);
  } else if (mayFold && isFoldableRead(id, emitted->type)) {
    addMemory(emitted, id, role);
  } else {
    emitted.useOrSlot(id, role);
  }
}

// Arithmetic.

void X86Selector::emitBinary(NodeId id, Opcode opcode, ValueId result, bool mayFold) {
  const Node& n = node(id);
  const Type type = arithmeticType(node(n.in[0]).type);
  NodeId left = n.in[0];
  NodeId right = n.in[1];
  const bool commutes = isCommutative(n.op);
  if (commutes && !immediateOf(right) && isFoldableRead(left, type)) std::swap(left, right);
  const bool mayShare = commutes && !isFoldableRead(right, type);
  addSource(emit(opcode, type).add({result, Role::Def}).use(left), right,
            mayShare ? Role::Use : Role::LateUse, mayFold);
}

Selector::Emitted X86Selector::selectUnary(NodeId id, Opcode opcode, Role role) {
  return emit(opcode, node(id).type).def(id).add(node(id).in[0], role);
}

void X86Selector::selectExtension(NodeId id, Extension extension) {
  const auto [value, bits, isSigned] = extension;
  Type type = Type::I32;
  if (bits == 8) type = isSigned ? Type::I8 : Type::U8;
  if (bits == 16) type = isSigned ? Type::I16 : Type::U16;
  const Emitted emitted =
      emit(isSigned && bitsOf(id) == 64 ? Opcode::SignExtend : Opcode::Load, type).def(id);
  if (isFoldableRead(value, type)) return addMemory(emitted, value);
  emitted.useOrSlot(value);
}

// x + (y << k), for k up to 3, is an address.
void X86Selector::selectAdd(NodeId id) {
  const Node& n = node(id);
  for (const unsigned side : {1U, 0U}) {
    const Node& scaled = node(n.in[side]);
    if (scaled.op != Op::Shl || !hasOneUse(n.in[side])) continue;
    const std::optional<int64_t> count = immediateOf(scaled.in[1]);
    if (!count || *count < 1 || *count > 3) continue;
    const Emitted lea = emit(Opcode::Lea, widthOf(n.type)).def(id);
    if (const auto offset = immediateOf(n.in[1 - side])) {
      lea->displacement = static_cast<int32_t>(*offset);
    } else {
      addBase(lea, n.in[1 - side], Role::Use);
    }
    return addIndex(lea, scaled.in[0], static_cast<unsigned>(*count), Role::Use);
  }
  const std::optional<int64_t> offset = immediateOf(n.in[1]);
  if (!offset || node(n.in[0]).op != Op::Mul || !isLocal(n.in[0]) ||
      !selectSmallMultiple(id, n.in[0], static_cast<int32_t>(*offset)))
    selectBinary(id, Opcode::Add);
}

// x * 3, 5 or 9 is x + (x << k).
bool X86Selector::selectSmallMultiple(NodeId result, NodeId product, int32_t offset) {
  const Node& n = node(product);
  const int64_t factor = immediateOf(n.in[1]).value_or(0);
  if (factor != 3 && factor != 5 && factor != 9) return false;
  const Emitted lea = emit(Opcode::Lea, n.type).def(result);
  lea->displacement = offset;
  addBase(lea, n.in[0], Role::Use);
  addIndex(lea, n.in[0], llvm::Log2_64(factor), Role::Use);
  return true;
}

void X86Selector::selectShift(NodeId id, Opcode opcode) {
  const Node& n = node(id);
  const Emitted shift = emit(opcode, n.type).def(id).use(withoutAddressOf(n.in[0]));
  if (const Node& count = node(n.in[1]); count.op == Op::Const) {
    shift.immediate(count.immediate & (bitsOf(id) - 1));
  } else if (cpu().has(CpuFeature::Bmi2) && opcode != Opcode::Rotr) {
    shift.use(n.in[1]);
  } else {
    shift.use(n.in[1], kRcx);
  }
}

void X86Selector::selectDivision(NodeId id, Opcode opcode) {
  const Node& n = node(id);
  const bool isQuotient = n.op == Op::Div || n.op == Op::UDiv;
  emit(opcode, n.type)
      .def(id, isQuotient ? kRax : kRdx)
      .use(n.in[0], kRax)
      .lateUse(n.in[1])
      .clobber(isQuotient ? kRdx : kRax);
}

void X86Selector::selectBitCount(NodeId id, Opcode opcode, CpuFeature feature) {
  const Emitted count = selectUnary(id, opcode);
  if (cpu().has(feature)) return;
  count.temporary();
  if (opcode == Opcode::Popcount) count.temporary();
}

void X86Selector::selectRounding(NodeId id, Rounding rounding) {
  const bool isNative = cpu().has(CpuFeature::Sse41);
  const Emitted round = selectUnary(id, Opcode::Round, isNative ? Role::Use : Role::LateUse);
  round->condition = static_cast<uint8_t>(rounding);
  if (!isNative) round.temporary();
}

void X86Selector::selectRecoding(NodeId id) {
  const Opcode opcode = node(id).op == Op::Encode ? Opcode::Encode : Opcode::Decode;
  if (model().refs.mode == RefMode::Based) {
    const bool mayBeNull = !isNonNull(id);
    emit(opcode)
        .def(id)
        .add(node(id).in[0], mayBeNull ? Role::LateUse : Role::Use)
        .add({heapBase(), Role::LateUse});
  } else {
    emit(opcode).def(id).use(node(id).in[0]);
  }
}

MachineFunction select(const Module& module, const Function& function, const Cfg& cfg,
                       const Schedule& schedule, Cpu cpu) {
  return X86Selector(module, function, cfg, schedule, cpu).run();
}

}  // namespace weir::backend::x86_64
