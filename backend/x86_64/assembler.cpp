#include "backend/x86_64/assembler.h"

#include <cstring>
#include <map>

#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/opcodes.h"
#include "ir/branchless.h"

namespace weir::backend::x86_64 {
namespace {

constexpr uint8_t kPadding = kAlways + 1;
constexpr uint8_t kCallPadding = kAlways + 2;
constexpr uint8_t kLoopAlignment = 16;
constexpr uint8_t kShortJump = 2;
constexpr uint8_t kLongJump = 5;
constexpr uint8_t kLongBranch = 6;

}  // namespace

void Assembler::jumpIf(uint8_t condition, Label target) {
  gaps_.push_back({rawOffset(), target, condition, condition == kAlways ? kLongJump : kLongBranch});
}

void Assembler::alignLoop() { gaps_.push_back({rawOffset(), {}, kPadding, kLoopAlignment - 1}); }

void Assembler::alignCall() {
  gaps_.push_back({rawOffset(), {}, kCallPadding, sizeof(int32_t) - 1});
}

void Assembler::loadLiteral(const Xbyak::Xmm& to, uint64_t bits) {
  movsd(to, qword[rip]);
  literalUses_.push_back({{rawOffset(), gapCount()}, bits});
}

void Assembler::loadTableAddress(const Xbyak::Reg64& to, llvm::ArrayRef<Label> targets) {
  lea(to, ptr[rip]);
  tableUses_.push_back({{rawOffset(), gapCount()}, targets.vec()});
}

void Assembler::pointAt(std::vector<uint8_t>& bytes, Place end, size_t data) const {
  const uint32_t offset = offsetOf(end);
  llvm::support::endian::write32le(&bytes[offset - 4], static_cast<uint32_t>(data - offset));
}

void Assembler::appendTables(std::vector<uint8_t>& bytes) const {
  for (const TableUse& use : tableUses_) {
    const auto start = static_cast<uint32_t>(llvm::alignTo(bytes.size(), kTableEntrySize));
    bytes.resize(start + (use.targets.size() * kTableEntrySize));
    for (size_t i = 0; i < use.targets.size(); ++i) {
      llvm::support::endian::write32le(&bytes[start + (i * kTableEntrySize)],
                                       offsetOf(use.targets[i]) - start);
    }
    pointAt(bytes, use.end, start);
  }
}

void Assembler::appendLiterals(std::vector<uint8_t>& bytes) const {
  std::map<uint64_t, size_t> offsets;
  for (const LiteralUse& use : literalUses_) {
    const auto [entry, isNew] =
        offsets.try_emplace(use.bits, llvm::alignTo(bytes.size(), kWordSize));
    if (isNew) {
      bytes.resize(entry->second + kWordSize);
      llvm::support::endian::write64le(&bytes[entry->second], use.bits);
    }
    pointAt(bytes, use.end, entry->second);
  }
}

// Padding counts at its largest until the last time, so distances only ever shrink.
void Assembler::measure(bool isFinal) {
  for (size_t i = 0; i < gaps_.size(); ++i) {
    Gap& gap = gaps_[i];
    if (isFinal && gap.condition == kPadding) {
      gap.size = static_cast<uint8_t>(-(gap.rawOffset + growth_[i]) % kLoopAlignment);
    }
    if (isFinal && gap.condition == kCallPadding) {
      const uint32_t toNextWord = -(gap.rawOffset + growth_[i] + 1) % kWordSize;
      gap.size = static_cast<uint8_t>(toNextWord < sizeof(int32_t) ? toNextWord : 0);
    }
    growth_[i + 1] = growth_[i] + gap.size;
  }
}

void Assembler::shortenJumps() {
  for (size_t i = 0; i < gaps_.size(); ++i) {
    Gap& gap = gaps_[i];
    if (gap.condition >= kPadding) continue;
    const bool isForward = labels_[gap.target].gapsBefore > i;
    const int64_t end =
        gap.rawOffset + growth_[i] + choose<uint32_t>(isForward, gap.size, kShortJump);
    const bool isNear = llvm::isInt<8>(offsetOf(gap.target) - end);
    gap.size = static_cast<uint8_t>(choose<uint32_t>(isNear, kShortJump, gap.size));
  }
}

void Assembler::writeGap(const Gap& gap, uint8_t* at, uint32_t offset) {
  if (gap.condition >= kPadding) {
    const size_t end = getSize();
    nop(gap.size);
    std::memcpy(at, getCode() + end, gap.size);
    setSize(end);
    return;
  }
  const uint32_t distance = offsetOf(gap.target) - (offset + gap.size);
  const bool isAlways = gap.condition == kAlways;
  if (gap.size == kShortJump) {
    at[0] = isAlways ? 0xEB : 0x70 | gap.condition;
    at[1] = static_cast<uint8_t>(distance);
    return;
  }
  at[0] = isAlways ? 0xE9 : 0x0F;
  at[1] = 0x80 | gap.condition;
  llvm::support::endian::write32le(at + gap.size - 4, distance);
}

std::vector<uint8_t> Assembler::finish() {
  growth_.resize(gaps_.size() + 1);
  // A second round catches nearly all jumps that the first brought into range.
  for (int round = 0; round < 2; ++round) {
    measure(false);
    shortenJumps();
  }
  measure(true);

  std::vector<uint8_t> bytes(getSize() + growth_.back());
  uint32_t copied = 0;
  for (size_t i = 0; i < gaps_.size(); ++i) {
    const Gap& gap = gaps_[i];
    std::memcpy(bytes.data() + copied + growth_[i], getCode() + copied, gap.rawOffset - copied);
    copied = gap.rawOffset;
    writeGap(gap, bytes.data() + copied + growth_[i], copied + growth_[i]);
  }
  std::memcpy(bytes.data() + copied + growth_.back(), getCode() + copied, getSize() - copied);
  appendLiterals(bytes);
  appendTables(bytes);
  return bytes;
}

}  // namespace weir::backend::x86_64
