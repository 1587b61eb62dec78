#include "backend/aarch64/assembler.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {
namespace {

constexpr int64_t kNotLinked = 0;
constexpr unsigned kWordShift = 3;
constexpr int64_t kMarginDivisor = 8;

Reach reachFor(int64_t distance) {
  if (llvm::isInt<16>(distance)) return Reach::BitTest;
  return llvm::isInt<21>(distance) ? Reach::Condition : Reach::Anywhere;
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): VIXL writes what is later read.
Assembler::Assembler(std::vector<Reach>& reaches)
    : a64::Assembler(staged.data(), staged.size()), reaches_(reaches) {
  // The emitter decides which extensions to use.
  GetCPUFeatures()->Combine(vixl::CPUFeatures::kAtomics);
  SetAllowAssembler(true);
}

void Assembler::flush() {
  bytes_.insert(bytes_.end(), staged.begin(), staged.begin() + GetCursorOffset());
  Reset();
  lastTransfer_.reset();
}

void Assembler::align(uint32_t bytes) {
  while (offset() % bytes != 0) nop();
}

void Assembler::bind(Label label) {
  makeRoom();
  labels_.grownTo(label) = offset();
  lastTransfer_.reset();
}

void Assembler::jump(Label target) {
  jumps_.push_back({offset(), target, kUnconditional});
  b(kNotLinked);
}

template <typename EmitJump>
void Assembler::jumpConditionally(Label target, EmitJump emit) {
  if (nextReach() == Reach::Anywhere) {
    emit(true, 2);
    jump(target);
  } else {
    jumps_.push_back({offset(), target, conditionalJumps_});
    emit(false, kNotLinked);
  }
  ++conditionalJumps_;
}

void Assembler::jumpIf(a64::Condition condition, Label target) {
  jumpConditionally(target, [&](bool isOpposite, int64_t ahead) {
    b(ahead, isOpposite ? a64::InvertCondition(condition) : condition);
  });
}

void Assembler::jumpIfZero(const a64::Register& value, bool isZero, Label target) {
  jumpConditionally(target, [&](bool isOpposite, int64_t ahead) {
    isZero != isOpposite ? cbz(value, ahead) : cbnz(value, ahead);
  });
}

void Assembler::jumpIfBit(const a64::Register& value, unsigned bit, bool isSet, Label target) {
  // As long as the opposite jump would be, but the likely path still falls through.
  if (nextReach() == Reach::Condition) {
    tst(value, static_cast<int64_t>(uint64_t{1} << bit));
    return jumpIf(isSet ? a64::ne : a64::eq, target);
  }
  jumpConditionally(target, [&](bool isOpposite, int64_t ahead) {
    isSet != isOpposite ? tbnz(value, bit, ahead) : tbz(value, bit, ahead);
  });
}

void Assembler::copy(Register to, Register from) {
  if (to == from) return;
  const bool fromFloat = classOf(from) == RegisterClass::Float;
  if (classOf(to) == RegisterClass::General) {
    return fromFloat ? fmov(wide(to), sizedFloat(from, 64)) : mov(wide(to), wide(from));
  }
  fromFloat ? fmov(sizedFloat(to, 64), sizedFloat(from, 64)) : fmov(sizedFloat(to, 64), wide(from));
}

void Assembler::materialize(Register to, uint64_t bits) {
  if (classOf(to) == RegisterClass::Float) return materializeFloat(to, bits);
  const int size = llvm::isUInt<32>(bits) ? 32 : 64;
  const a64::Register result = sized(to, size);
  if (OneInstrMoveImmediateHelper(this, result, bits)) return;

  // Start from all zeros or all ones, whichever leaves fewer 16-bit parts to put in.
  constexpr uint64_t kOnes = 0xFFFF;
  const auto partAt = [bits](int shift) { return (bits >> shift) & kOnes; };
  int balance = 0;
  for (int shift = 0; shift < size; shift += 16) {
    balance += (partAt(shift) == kOnes ? 1 : 0) - (partAt(shift) == 0 ? 1 : 0);
  }
  const uint64_t background = balance > 0 ? kOnes : 0;
  bool isFirst = true;
  for (int shift = 0; shift < size; shift += 16) {
    const uint64_t part = partAt(shift);
    if (part == background) continue;
    if (!std::exchange(isFirst, false)) {
      movk(result, part, shift);
    } else {
      background == 0 ? movz(result, part, shift) : movn(result, part ^ kOnes, shift);
    }
  }
}

// Only the bits matter. An f32 is the low half, and writing one clears the rest.
void Assembler::materializeFloat(Register to, uint64_t bits) {
  if (bits == 0) return movi(sizedFloat(to, 128).V2D(), 0);
  if (const auto twice = std::bit_cast<double>(bits); IsImmFP64(twice)) {
    return fmov(sizedFloat(to, 64), twice);
  }
  if (const auto single = std::bit_cast<float>(static_cast<uint32_t>(bits));
      llvm::isUInt<32>(bits) && IsImmFP32(single)) {
    return fmov(sizedFloat(to, 32), single);
  }
  materialize(kScratch, bits);
  copy(to, kScratch);
}

void Assembler::addConstant(const a64::Register& to, const a64::Register& from, int64_t amount,
                            Register spare) {
  if (!llvm::isInt<24>(amount)) {
    materialize(spare, amount);
    return add(to, from, wide(spare));
  }
  const auto step = [&](const a64::Register& source, int64_t size) {
    amount < 0 ? sub(to, source, size) : add(to, source, size);
  };
  const int64_t size = std::abs(amount);
  if (IsImmAddSub(size)) return step(from, size);
  constexpr int64_t kLowPart = 0xFFF;
  step(from, size & ~kLowPart);
  step(to, size & kLowPart);
}

a64::MemOperand Assembler::at(const a64::Register& base, int64_t offset, unsigned sizeShift,
                              Register spare) {
  if (IsImmLSScaled(offset, sizeShift) || IsImmLSUnscaled(offset)) {
    return a64::MemOperand(base, offset);
  }
  materialize(spare, offset);
  return {base, wide(spare)};
}

bool Assembler::pairsWithLast(const WordTransfer& next) const {
  if (!lastTransfer_) return false;
  const WordTransfer& last = *lastTransfer_;
  return last.end == offset() && last.transfer == next.transfer && last.reg != next.reg &&
         classOf(last.reg) == classOf(next.reg) &&
         std::abs(last.offset - next.offset) == kWordSize &&
         IsImmLSPair(std::min(last.offset, next.offset), kWordShift);
}

void Assembler::transferWord(Transfer transfer, Register reg, int64_t offset) {
  WordTransfer next{0, transfer, reg, offset};
  if (lastTransfer_ && pairsWithLast(next)) {
    WordTransfer low = *lastTransfer_;
    lastTransfer_.reset();
    if (low.offset > next.offset) std::swap(low, next);
    GetBuffer()->Rewind(GetCursorOffset() - kInstructionSize);
    const a64::MemOperand both(a64::sp, low.offset);
    return transfer == Transfer::Load ? ldp(sizedAny(low.reg, 64), sizedAny(next.reg, 64), both)
                                      : stp(sizedAny(low.reg, 64), sizedAny(next.reg, 64), both);
  }
  const a64::MemOperand word = at(a64::sp, offset, kWordShift, kScratch);
  transfer == Transfer::Load ? ldr(sizedAny(reg, 64), word) : str(sizedAny(reg, 64), word);
  next.end = this->offset();
  lastTransfer_ = next;
}

bool Assembler::link(std::span<uint8_t> code, uint32_t offset, int64_t distance) {
  auto* instruction = reinterpret_cast<a64::Instruction*>(&code[offset]);
  if (!a64::Instruction::IsValidImmPCOffset(instruction->GetBranchType(),
                                            distance / kInstructionSize)) {
    return false;
  }
  instruction->SetImmPCOffsetTarget(instruction->GetInstructionAtOffset(distance));
  return true;
}

// Longer jumps push others out of range, so those within an eighth of their limit grow too. Another
// attempt follows only if some stretch of code grows by more than that, and none can more than
// double.
void Assembler::lengthenJumps() {
  reaches_.resize(conditionalJumps_);
  for (const Jump& jump : jumps_) {
    if (jump.position == kUnconditional) continue;
    const int64_t distance = int64_t{offsetOf(jump.target)} - jump.offset;
    reaches_[jump.position] =
        std::max(reaches_[jump.position], reachFor(distance + (distance / kMarginDivisor)));
  }
}

// An unconditional jump spans all of code memory, so a function that is too long for one is refused
// when it is installed.
std::vector<uint8_t> Assembler::finish() {
  flush();
  for (const Jump& jump : jumps_) {
    const bool isLinked = link(bytes_, jump.offset, int64_t{offsetOf(jump.target)} - jump.offset);
    everyJumpReaches_ &= isLinked || jump.position == kUnconditional;
  }
  if (!everyJumpReaches_) lengthenJumps();
  return std::move(bytes_);
}

}  // namespace weir::backend::aarch64
