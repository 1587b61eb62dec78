#include "examples/jvm/classfile/bytecode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "examples/jvm/classfile/byte_reader.h"
#include "examples/jvm/classfile/names.h"

namespace weir::jvm {
namespace {

using enum Action;
using enum Type;
using Kind = Constant::Kind;

// Most opcodes come in families, in the order of one of these.
constexpr std::array kTypes = {I32, I64, F32, F64, Ref, I8, U16, I16};
constexpr std::array kArithmetic = {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem};
constexpr std::array kBitwise = {Op::Shl, Op::Sar, Op::Shr, Op::And, Op::Or, Op::Xor};
constexpr std::array kConversions = {I64, F32, F64, I32, F32, F64, I32, I64,
                                     F64, I32, I64, F32, I8,  U16, I16};

class Decoder {
 public:
  Decoder(const ClassFile& file, const Member& method)
      : file_(file), method_(method), in_(method.code, "the code") {}

  Bytecode decode() {
    try {
      while (!in_.atEnd()) {
        offset_ = static_cast<uint32_t>(in_.position());
        code_.instructions.push_back(readInstruction());
        code_.instructions.back().offset = offset_;
      }
      if (code_.instructions.back().fallsThrough()) throw Error("the code runs off its end");
      for (Instruction& instruction : code_.instructions) {
        offset_ = instruction.offset;
        for (uint32_t& target : instruction.targets) target = indexAt(target);
      }
      for (const auto& [start, end, handler, className] : method_.ranges) {
        offset_ = start;
        if (start >= end) throw Error("a handler covers nothing");
        const auto count = static_cast<uint32_t>(code_.instructions.size());
        code_.handlers.push_back({indexAt(start), end == method_.code.size() ? count : indexAt(end),
                                  indexAt(handler), className});
      }
    } catch (const Error& error) {
      throw Error("at offset {}: {}", offset_, error.what());
    }
    return std::move(code_);
  }

 private:
  uint32_t indexAt(uint32_t offset) const {
    const auto& all = code_.instructions;
    const auto found = std::ranges::lower_bound(all, offset, {}, &Instruction::offset);
    if (found == all.end() || found->offset != offset) {
      throw Error("no instruction starts at offset {}", static_cast<int32_t>(offset));
    }
    return static_cast<uint32_t>(found - all.begin());
  }

  Instruction readInstruction() {
    opcode_ = in_.u1();
    isWide_ = opcode_ == 0xc4;
    if (isWide_) opcode_ = in_.u1();
    if (in(0x15, 5)) return onLocal(Load, kTypes[nth_], readOperand());
    if (in(0x36, 5)) return onLocal(Store, kTypes[nth_], readOperand());
    if (opcode_ == 0x84) {
      Instruction increment = onLocal(Increment, I32, readOperand());
      increment.value = isWide_ ? in_.read<int16_t>() : in_.read<int8_t>();
      return increment;
    }
    if (opcode_ == 0xa9) return onLocal(Subroutine, I32, readOperand());
    if (isWide_) throw Error("opcode {:#x} cannot be wide", opcode_);

    if (in(0x02, 7)) return push(I32, nth_ - 1);
    if (in(0x09, 2)) return push(I64, nth_);
    if (in(0x0b, 3)) return push(F32, std::bit_cast<int32_t>(static_cast<float>(nth_)));
    if (in(0x0e, 2)) return push(F64, std::bit_cast<int64_t>(static_cast<double>(nth_)));
    if (in(0x1a, 20)) return onLocal(Load, kTypes[nth_ / 4], nth_ % 4);
    if (in(0x2e, 8)) return {LoadElement, kTypes[nth_]};
    if (in(0x3b, 20)) return onLocal(Store, kTypes[nth_ / 4], nth_ % 4);
    if (in(0x4f, 8)) return {StoreElement, kTypes[nth_]};
    if (in(0x57, 2)) return {.action = Pop, .count = static_cast<uint8_t>(nth_ + 1)};
    if (in(0x59, 6)) {
      return {.action = Duplicate, .count = static_cast<uint8_t>(nth_ / 3 + 1), .value = nth_ % 3};
    }
    if (in(0x60, 20))
      return {.action = Binary, .type = kTypes[nth_ % 4], .op = kArithmetic[nth_ / 4]};
    if (in(0x74, 4)) return {Negate, kTypes[nth_]};
    if (in(0x78, 12)) return {.action = Binary, .type = kTypes[nth_ % 2], .op = kBitwise[nth_ / 2]};
    if (in(0x85, 15)) return {Convert, kTypes[nth_ / 3 % 4], kConversions[nth_]};
    if (in(0x95, 4)) {
      return {.action = Compare, .type = kTypes[2 + nth_ / 2], .value = nth_ % 2 == 0 ? -1 : 1};
    }
    if (in(0x99, 6)) return readBranch(IfZero, I32);
    if (in(0x9f, 6)) return readBranch(If, I32);
    if (in(0xa5, 2)) return readBranch(If, Ref);
    if (in(0xac, 5)) return {Return, kTypes[nth_]};
    if (in(0xb2, 4))
      return naming(std::array{GetStatic, PutStatic, GetField, PutField}[nth_], Kind::Field);
    if (in(0xb6, 3))
      return naming(std::array{InvokeVirtual, InvokeSpecial, InvokeStatic}[nth_], Kind::Method);
    if (in(0xc6, 2)) return readBranch(IfZero, Ref);
    return readSingular();
  }

  // The opcodes that belong to no family.
  Instruction readSingular() {
    switch (opcode_) {
      case 0x00: return {Nop};
      case 0x01: return push(Ref, 0);
      case 0x10: return push(I32, in_.read<int8_t>());
      case 0x11: return push(I32, in_.read<int16_t>());
      case 0x12: return pushConstant(in_.u1());
      case 0x13:
      case 0x14: return pushConstant(in_.u2());
      case 0x5f: return {Swap};
      case 0x94: return {Compare, I64};
      case 0xa7: return {.action = Goto, .targets = {readTarget<int16_t>()}};
      case 0xa8: return {.action = Subroutine, .targets = {readTarget<int16_t>()}};
      case 0xaa:
      case 0xab: return readSwitch();
      case 0xb1: return {Return, Void};
      case 0xb9: return skipping(2, naming(InvokeVirtual, Kind::Method));
      case 0xba: return skipping(2, naming(InvokeDynamic, Kind::Dynamic));
      case 0xbb: return naming(New, Kind::Class);
      case 0xbc: {
        const int code = in_.u1();
        if (code < 4 || code > 11) throw Error("array type {} is unknown", code);
        return {.action = NewPrimitiveArray, .value = code - 4};
      }
      case 0xbd: return naming(NewReferenceArray, Kind::Class);
      case 0xbe: return {Length};
      case 0xbf: return {Throw};
      case 0xc0: return naming(CheckCast, Kind::Class);
      case 0xc1: return naming(InstanceOf, Kind::Class);
      case 0xc2:
      case 0xc3: return {Monitor};
      case 0xc5: {
        Instruction instruction = naming(NewMultiArray, Kind::Class);
        const std::string_view name = instruction.constant->text;
        instruction.count = in_.u1();
        if (instruction.count == 0 || instruction.count > name.find_first_not_of('[')) {
          throw Error("{} cannot be made from {} lengths", name, instruction.count);
        }
        return instruction;
      }
      case 0xc8: return {.action = Goto, .targets = {readTarget<int32_t>()}};
      case 0xc9: return {.action = Subroutine, .targets = {readTarget<int32_t>()}};
      default: throw Error("opcode {:#x} is unknown", opcode_);
    }
  }

  // Whether the opcode is in this family. If so, it is the nth_ of it.
  bool in(int first, int count) {
    nth_ = opcode_ - first;
    return nth_ >= 0 && nth_ < count;
  }

  int readOperand() { return isWide_ ? in_.u2() : in_.u1(); }

  template <typename Distance>
  uint32_t readTarget() {
    return offset_ + static_cast<uint32_t>(in_.read<Distance>());
  }

  static Instruction push(Type type, int64_t bits) {
    return {.action = Push, .type = type, .value = bits};
  }

  Instruction pushConstant(size_t index) const {
    const Constant& constant = file_.constant(index);
    if ((constant.kind < Kind::Integer || constant.kind > Kind::String) &&
        constant.kind != Kind::Dynamic) {
      throw Error("constant {} is not a value", index);
    }
    return {.action = PushConstant, .constant = &constant};
  }

  Instruction onLocal(Action action, Type type, int local) const {
    if (local + slotCount(type) > method_.localCount) throw Error("there is no local {}", local);
    return {.action = action, .type = type, .local = static_cast<uint16_t>(local)};
  }

  Instruction naming(Action action, Kind kind) {
    return {.action = action, .constant = &file_.constant(in_.u2(), kind)};
  }

  Instruction skipping(size_t bytes, Instruction instruction) {
    in_.take(bytes);
    return instruction;
  }

  // Weir lists its conditions in the order of these opcodes.
  Instruction readBranch(Action action, Type type) {
    return {.action = action,
            .type = type,
            .condition = static_cast<Condition>(nth_),
            .targets = {readTarget<int16_t>(), offset_ + 3}};
  }

  Instruction readSwitch() {
    Instruction instruction{Switch};
    in_.take(3 - offset_ % 4);
    const uint32_t otherwise = readTarget<int32_t>();
    const bool isTable = opcode_ == 0xaa;
    const int64_t first = isTable ? in_.read<int32_t>() : 1;
    const int64_t last = in_.read<int32_t>();
    if (last < first - 1) throw Error("a switch has a negative size");
    for (int64_t nth = first; nth <= last; ++nth) {
      const int32_t key = isTable ? static_cast<int32_t>(nth) : in_.read<int32_t>();
      if (nth > first && key <= instruction.keys.back()) throw Error("a switch is out of order");
      instruction.keys.push_back(key);
      instruction.targets.push_back(readTarget<int32_t>());
    }
    instruction.targets.push_back(otherwise);
    return instruction;
  }

  const ClassFile& file_;
  const Member& method_;
  ByteReader in_;
  Bytecode code_;
  uint32_t offset_ = 0;
  int opcode_ = 0;
  int nth_ = 0;
  bool isWide_ = false;
};

}  // namespace

Bytecode decode(const ClassFile& file, const Member& method) {
  return Decoder(file, method).decode();
}

std::vector<std::vector<Type>> liveLocals(const Bytecode& code, size_t localCount) {
  std::vector live(code.instructions.size(), std::vector<Type>(localCount));
  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    for (auto index = static_cast<uint32_t>(live.size()); index-- > 0;) {
      const Instruction& instruction = code.instructions[index];
      const auto add = [&](size_t local, Type type) {
        if (type == Void || live[index][local] != Void) return;
        live[index][local] = type;
        hasGrown = true;
      };
      const auto addFrom = [&](uint32_t next) {
        for (size_t local = 0; local < localCount; ++local) {
          if (instruction.action != Store || local != instruction.local)
            add(local, live[next][local]);
        }
      };
      if (instruction.action == Load || instruction.action == Increment)
        add(instruction.local, instruction.type);
      if (instruction.fallsThrough()) addFrom(index + 1);
      for (const uint32_t target : instruction.targets) addFrom(target);
      for (const Handler& handler : code.handlers) {
        if (handler.covers(index)) addFrom(handler.target);
      }
    }
  }
  return live;
}

}  // namespace weir::jvm
