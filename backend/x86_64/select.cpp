#include <utility>

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MathExtras.h>

#include "backend/selector.h"
#include "backend/x86_64/hooks.h"
#include "backend/x86_64/opcodes.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

uint8_t codeOf(Condition condition) {
  constexpr std::array kCodes = {kEqual,   kNotEqual,    kLess,  kGreaterOrEqual,
                                 kGreater, kLessOrEqual, kBelow, kAboveOrEqual,
                                 kAbove,   kBelowOrEqual};
  return kCodes[static_cast<size_t>(condition)];
}

class X86Selector final : public Selector {
 public:
  X86Selector(const Module& module, const Function& function, const Cfg& cfg,
              const Schedule& schedule, Cpu cpu)
      : Selector(module, function, cfg, schedule, kConvention, cpu) {}

 private:
  void selectBranch(NodeId condition) override {
    const uint8_t code = setFlags(condition);
    emit(CommonOpcode::Branch).when(code);
  }

  void selectNode(NodeId id) override {
    const Node& n = node(id);
    switch (n.op) {
      case Op::Add: return selectAdd(id);
      case Op::Sub: return selectBinary(id, Opcode::Sub);
      case Op::Mul: return selectMultiply(id);
      case Op::And: return selectBinary(id, Opcode::And);
      case Op::Or: return selectBinary(id, Opcode::Or);
      case Op::Xor: return selectBinary(id, Opcode::Xor);
      case Op::FloatDiv: return selectBinary(id, Opcode::FloatDiv);
      case Op::Shl: return selectShift(id, Opcode::Shl);
      case Op::Shr: return selectShift(id, Opcode::Shr);
      case Op::Sar: return selectShift(id, Opcode::Sar);
      case Op::Div:
      case Op::Rem: return selectDivision(id);
      case Op::MulHigh:
        emit(Opcode::MulHigh, n.type).def(id, kRdx).use(n.in[1], kRax).use(n.in[0]).clobber(kRax);
        return;
      case Op::Neg: emit(Opcode::Neg, n.type).def(id).use(n.in[0]); return;
      case Op::Bitcast: emit(Opcode::Bitcast, n.type).def(id).use(n.in[0]); return;
      case Op::Sext:
        return addSource(emit(Opcode::SignExtend, Type::I32).def(id), n.in[0], Role::Use);
      case Op::Convert:
        emit(Opcode::Convert, n.type).def(id).use(n.in[0])->immediate =
            static_cast<int64_t>(node(n.in[0]).type);
        return;
      case Op::Encode: return selectRecoding(id, Opcode::Encode);
      case Op::Decode: return selectRecoding(id, Opcode::Decode);
      case Op::Cmp:
      case Op::Same:
      case Op::GcTest: {
        const uint8_t code = setFlagsFrom(id);
        emit(Opcode::Set).def(id).when(code);
        return;
      }
      case Op::Select: {
        const uint8_t code = setFlags(n.in[0]);
        emit(Opcode::Select, arithmeticType(n.type)).def(id).use(n.in[1]).use(n.in[2]).when(code);
        return;
      }
      case Op::GcFlag:
      case Op::GcState:
      case Op::LoadRaw: return addMemory(emit(Opcode::Load, memoryType(id)).def(id), id, Role::Use);
      case Op::StoreRaw: return selectStore(id);
      case Op::FillRaw: return selectFill(id);
      case Op::CopyRaw: return selectCopyCall(id, Opcode::Lea, kDestroyedByCopy);
      case Op::CasRaw:
      case Op::XchgRaw: return selectAtomic(id);
      case Op::Publish:
      case Op::Acquire: return;  // This target keeps those orders anyway.
      default:
        if (!isCheck(n.op)) llvm_unreachable("expansion leaves no other opcode");
        selectCheck(id);
    }
  }

  // Operands.

  std::optional<int64_t> immediateOf(NodeId id) const {
    const Node& n = node(id);
    if (n.op != Op::Const || isFloat(n.type) || !llvm::isInt<32>(n.immediate)) return std::nullopt;
    return n.immediate;
  }

  bool isFoldableRead(NodeId id, Type type) const {
    const Op op = node(id).op;
    return (op == Op::LoadRaw || op == Op::GcFlag || op == Op::GcState) && canFold(id) &&
           memoryType(id) == type;
  }

  void addSource(Emitted emitted, NodeId id, Role role, bool mayFold = true) {
    if (const auto value = immediateOf(id); value && !emitted->is(Opcode::SignExtend)) {
      emitted.immediate(*value);
    } else if (mayFold && isFoldableRead(id, emitted->type)) {
      addMemory(emitted, id, role);
    } else {
      emitted.useOrSlot(id, role);
    }
  }

  void addMemory(Emitted emitted, NodeId access, Role role) {
    const Node& n = node(access);
    emitted->accessesMemory = !emitted->is(Opcode::Lea);
    emitted->displacement = displacementOf(access);
    if (!isRawAccess(n.op)) return addBase(emitted, NodeId::None, role);
    const NodeId base = withoutNoOps(inputs(access)[0]);
    if (n.hasRawIndex()) {
      addBase(emitted, base, role);
      addIndex(emitted, inputs(access).back(), n.indexShift(), role);
    } else if (node(base).op == Op::Decode) {
      // What is accessed is not null, so its decoding is an addressing mode.
      if (model().refs.mode == RefMode::Based) {
        emitted.add({heapBase(), role})->hasBase = true;
      }
      addIndex(emitted, node(base).in[0], RefEncoding::kShift, role);
    } else {
      addBase(emitted, base, role);
    }
  }

  // Arithmetic.

  void selectBinary(NodeId id, Opcode opcode) {
    const Node& n = node(id);
    const Type type = arithmeticType(n.type);
    NodeId left = n.in[0];
    NodeId right = n.in[1];
    const bool commutes = isCommutative(n.op);
    if (commutes && !immediateOf(right) && isFoldableRead(left, type)) std::swap(left, right);
    const bool mayShare = commutes && !isFoldableRead(right, type);
    addSource(emit(opcode, type).def(id).use(left), right, mayShare ? Role::Use : Role::LateUse);
  }

  // x + (y << k), for k up to 3, is an address.
  void selectAdd(NodeId id) {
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
    selectBinary(id, Opcode::Add);
  }

  // x * 3, 5 or 9 is x + (x << k).
  void selectMultiply(NodeId id) {
    const Node& n = node(id);
    const int64_t factor = immediateOf(n.in[1]).value_or(0);
    if (factor != 3 && factor != 5 && factor != 9) return selectBinary(id, Opcode::Mul);
    const Emitted lea = emit(Opcode::Lea, n.type).def(id);
    addBase(lea, n.in[0], Role::Use);
    addIndex(lea, n.in[0], llvm::Log2_64(factor), Role::Use);
  }

  void selectShift(NodeId id, Opcode opcode) {
    const Node& n = node(id);
    const Emitted shift = emit(opcode, n.type).def(id).use(withoutAddressOf(n.in[0]));
    if (const Node& count = node(n.in[1]); count.op == Op::Const) {
      shift.immediate(count.immediate & (n.type == Type::I64 ? 63 : 31));
    } else if (cpu().has(CpuFeature::Bmi2)) {
      shift.use(n.in[1]);
    } else {
      shift.use(n.in[1], kRcx);
    }
  }

  void selectDivision(NodeId id) {
    const Node& n = node(id);
    const bool isQuotient = n.op == Op::Div;
    emit(isQuotient ? Opcode::Div : Opcode::Rem, n.type)
        .def(id, isQuotient ? kRax : kRdx)
        .use(n.in[0], kRax)
        .lateUse(n.in[1])
        .clobber(isQuotient ? kRdx : kRax);
  }

  void selectRecoding(NodeId id, Opcode opcode) {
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

  // Memory.

  void selectStore(NodeId id) {
    const NodeId value = inputs(id)[1];
    const Node& source = node(value);
    Type type = memoryType(id);
    // A float constant is stored as its bits.
    const bool isImmediate = source.op == Op::Const && (widthOf(source.type) == Type::I32 ||
                                                        llvm::isInt<32>(source.immediate));
    if (isImmediate && isFloat(type)) type = widthOf(type);
    const Emitted store = emit(Opcode::Store, type);
    addMemory(
        isImmediate ? store.immediate(static_cast<int32_t>(source.immediate)) : store.use(value),
        id, Role::Use);
  }

  void selectFill(NodeId id) {
    if (const auto bytes = shortFillBytes(id, vectorBytes(cpu()))) {
      if (*bytes != 0) addMemory(emitShortFill(Opcode::ShortFill, id, *bytes), id, Role::Use);
      return;
    }
    if (fillsWithMasks(cpu()) && node(inputs(id)[2]).op != Op::Const &&
        llvm::isInt<32>(node(id).immediate + kLineBytes)) {
      const Emitted fill =
          emit(Opcode::MaskedFill, memoryType(id)).use(inputs(id)[1]).use(inputs(id)[2]);
      addMemory(fill.clobber(kMaskTemporary).add({ValueId::None, Role::Temporary}), id, Role::Use);
      fill->accessesMemory = false;  // Not if the count is 0, so it is no null check.
      return;
    }
    const ValueId address = newValue();
    addMemory(emit(Opcode::Lea, Type::I64).add({address, Role::Def}), id, Role::Use);
    selectFillCall(id, address, Opcode::Bitcast, kDestroyedByFill);
  }

  void selectAtomic(NodeId id) {
    const llvm::ArrayRef<NodeId> in = inputs(id);
    if (node(id).op == Op::XchgRaw) {
      return addMemory(emit(Opcode::Exchange, memoryType(id)).def(id).use(in[1]), id,
                       Role::LateUse);
    }
    addMemory(
        emit(Opcode::CompareExchange, memoryType(id)).use(in[2]).use(in[1], kRax).clobber(kRax), id,
        Role::Use);
    if (isUsed(id)) emit(Opcode::Set).def(id).when(kEqual);
  }

  // Conditions. Each function emits what sets the flags, and returns the code that means true.

  uint8_t setFlags(NodeId condition) {
    if (canRepeat(condition)) return setFlagsFrom(condition);
    return compareWithZero(Condition::Ne, condition, true);
  }

  // A comparison with several users is repeated at each, so it must not fold a load.
  uint8_t setFlagsFrom(NodeId id) {
    const Node& n = node(id);
    if (n.op == Op::GcTest) return test(Condition::Ne, n.in[0], n.mask(), hasOneUse(id));
    return compare(n.op == Op::Same ? Condition::Eq : n.condition(), n.in[0], n.in[1],
                   hasOneUse(id));
  }

  uint8_t test(Condition condition, NodeId value, int64_t mask, bool mayFold) {
    if (mayFold && llvm::isUInt<8>(mask) && isFoldableRead(value, Type::U8)) {
      addMemory(emit(Opcode::Test, Type::U8).immediate(mask), value, Role::Use);
    } else {
      emit(Opcode::Test, widthOf(node(value).type)).use(value).immediate(mask);
    }
    return codeOf(condition);
  }

  uint8_t compareWithZero(Condition condition, NodeId value, bool mayFold) {
    const Node& n = node(value);
    const Type type = widthOf(n.type);
    if (n.op == Op::And && hasOneUse(value) && isEquality(condition)) {
      if (const auto mask = immediateOf(n.in[1])) return test(condition, n.in[0], *mask, mayFold);
    }
    if (mayFold && (isFoldableRead(value, type) ||
                    (isEquality(condition) && isFoldableRead(value, Type::U8)))) {
      addMemory(emit(Opcode::Compare, memoryType(value)).immediate(0), value, Role::Use);
    } else {
      emit(Opcode::Test, type).use(value).use(value);
    }
    return codeOf(condition);
  }

  uint8_t compare(Condition condition, NodeId left, NodeId right, bool mayFold) {
    const Type type = arithmeticType(node(left).type);
    if (isFloat(type)) return compareFloats(condition, left, right, mayFold);
    if (node(right).isConstant(0)) return compareWithZero(condition, left, mayFold);
    if (mayFold && isFoldableRead(left, type)) {
      if (const auto value = immediateOf(right)) {
        addMemory(emit(Opcode::Compare, type).immediate(*value), left, Role::Use);
        return codeOf(condition);
      }
      std::swap(left, right);
      condition = mirrored(condition);
    }
    addSource(emit(Opcode::Compare, type).use(left), right, Role::Use, mayFold);
    return codeOf(condition);
  }

  // "Above" is false for NaN, so less-than is tested as greater-than, the other way round.
  uint8_t compareFloats(Condition condition, NodeId left, NodeId right, bool mayFold) {
    if (condition == Condition::Lt || condition == Condition::Le) {
      std::swap(left, right);
      condition = mirrored(condition);
    }
    addSource(emit(Opcode::Compare, node(left).type).use(left), right, Role::Use, mayFold);
    if (isEquality(condition)) return condition == Condition::Eq ? kFloatEqual : kFloatNotEqual;
    return condition == Condition::Gt ? kAbove : kAboveOrEqual;
  }

  void selectCheck(NodeId id) {
    const Node& n = node(id);
    const CheckRule rule = ruleOf(n.op);
    const Condition fails = negated(rule.passes);
    const uint8_t code = n.inputCount == 1 ? compareWithZero(fails, n.in[0], true)
                                           : compare(fails, n.in[0], n.in[1], true);
    emit(CommonOpcode::TrapIf).when(code).immediate(static_cast<int64_t>(rule.trap));
  }
};

}  // namespace

MachineFunction select(const Module& module, const Function& function, const Cfg& cfg,
                       const Schedule& schedule, Cpu cpu) {
  return X86Selector(module, function, cfg, schedule, cpu).run();
}

}  // namespace weir::backend::x86_64
