#pragma once

#include <vector>

#include <xbyak/xbyak.h>

#include "backend/emitter.h"

namespace weir::backend::x86_64 {

inline Xbyak::Reg64 wide(Register reg) {
  return Xbyak::Reg64(static_cast<int>(hardwareNumber(reg)));
}
inline Xbyak::Xmm xmmOf(Register reg) { return Xbyak::Xmm(static_cast<int>(hardwareNumber(reg))); }

/// The part of a general register that holds `bits` bits.
inline Xbyak::Reg sized(Register reg, int bits) {
  const auto number = static_cast<int>(hardwareNumber(reg));
  return {number, Xbyak::Operand::REG, bits, bits == 8 && number >= 4 && number < 8};
}

/// Plain memory: the code is copied elsewhere before it runs.
struct BufferAllocator : Xbyak::Allocator {
  uint8_t* alloc(size_t size) override { return std::allocator<uint8_t>().allocate(size); }
  void free(uint8_t* memory) override { ::operator delete(memory); }
  bool useProtect() const override { return false; }
};

/// Xbyak, with jumps that take their shortest form.
///
/// Xbyak fixes a jump's size when it is emitted and keeps labels in hash maps. So jumps stay out of
/// its buffer, and finish() weaves them in once all distances are known.
class Assembler : private BufferAllocator, public Xbyak::CodeGenerator {
 public:
  static constexpr int kTableEntrySize = 4;

  explicit Assembler(size_t expectedSize) : CodeGenerator(expectedSize, Xbyak::AutoGrow, this) {}

  void bind(Label label) { labels_.grownTo(label) = {rawOffset(), gapCount()}; }
  /// `condition` is a ConditionCode.
  void jumpIf(uint8_t condition, Label target);
  void alignLoop();
  /// Keeps the distance in the next call within one aligned word, so that it can change at once.
  void alignCall();
  void callUnlinked() {
    db(0xE8);
    dd(0);
  }
  /// Loads 64 bits from a pool that finish() puts after the code.
  void loadLiteral(const Xbyak::Xmm& to, uint64_t bits);
  /// Likewise after the code: a table of the distances from its own start to each of `targets`.
  void loadTableAddress(const Xbyak::Reg64& to, llvm::ArrayRef<Label> targets);

  std::vector<uint8_t> finish();
  uint32_t offsetOf(Label label) const { return offsetOf(labels_[label]); }

 private:
  struct Place {
    uint32_t rawOffset = 0;
    uint32_t gapsBefore = 0;
  };
  /// Room for a jump or for padding.
  struct Gap {
    uint32_t rawOffset;
    Label target;
    uint8_t condition;
    uint8_t size;
  };

  struct LiteralUse {
    Place end;  // Of the instruction.
    uint64_t bits;
  };
  struct TableUse {
    Place end;
    std::vector<Label> targets;
  };

  uint32_t rawOffset() const { return static_cast<uint32_t>(getSize()); }
  uint32_t gapCount() const { return static_cast<uint32_t>(gaps_.size()); }
  uint32_t offsetOf(Place place) const { return place.rawOffset + growth_[place.gapsBefore]; }
  void measure(bool isFinal);
  void shortenJumps();
  void appendLiterals(std::vector<uint8_t>& bytes) const;
  void appendTables(std::vector<uint8_t>& bytes) const;
  /// Completes the rip-relative operand of the instruction that ends at `end`.
  void pointAt(std::vector<uint8_t>& bytes, Place end, size_t data) const;
  void writeGap(const Gap& gap, uint8_t* at, uint32_t offset);

  IdVector<Label, Place, 2048> labels_;
  PlainVector<Gap, 2048> gaps_;
  std::vector<LiteralUse> literalUses_;
  std::vector<TableUse> tableUses_;
  PlainVector<uint32_t> growth_;  // The total size of the gaps before each.
};

}  // namespace weir::backend::x86_64
