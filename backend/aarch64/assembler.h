#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include <aarch64/assembler-aarch64.h>

#include "backend/emitter.h"

namespace weir::backend::aarch64 {

namespace a64 = vixl::aarch64;

inline constexpr uint32_t kInstructionSize = 4;
inline constexpr uint32_t kStackAlignment = 16;

/// The part of a register that holds 32 or 64 bits.
inline a64::Register sized(Register reg, int bits) {
  return {static_cast<int>(hardwareNumber(reg)), bits};
}
inline a64::VRegister sizedFloat(Register reg, int bits) {
  return a64::VRegister(static_cast<int>(hardwareNumber(reg)), bits);
}
inline a64::CPURegister sizedAny(Register reg, int bits) {
  if (classOf(reg) == RegisterClass::Float) return sizedFloat(reg, bits);
  return sized(reg, bits);
}
inline a64::Register wide(Register reg) { return sized(reg, 64); }

/// How far a conditional jump must be able to go.
enum class Reach : uint8_t {
  BitTest,    // 32 KiB.
  Condition,  // 1 MiB.
  Anywhere,   // The opposite jump, over an unconditional one.
};

enum class Transfer : uint8_t { Load, Store };

/// What VIXL writes into. Its own buffers are mapped, at two system calls for each function.
struct StagingBuffer {
  static constexpr size_t kRoom = 2048;
  alignas(kInstructionSize) std::array<uint8_t, 2 * kRoom> staged;
};

/// VIXL's plain assembler, with numbered labels and the few macros that the back end needs.
///
/// A conditional jump takes its shortest form unless `reaches`, by the jump's position among them,
/// asks for more. If one then falls short, finish() says so and the code is emitted again.
class Assembler : private StagingBuffer, public a64::Assembler {
 public:
  explicit Assembler(std::vector<Reach>& reaches);

  /// Leaves room for StagingBuffer::kRoom more bytes. Binding a label does so too.
  void makeRoom() {
    if (GetSizeOfCodeGenerated() > kRoom) flush();
  }
  uint32_t offset() const { return static_cast<uint32_t>(bytes_.size() + GetCursorOffset()); }
  void align(uint32_t bytes);

  void bind(Label label);
  void jump(Label target);
  void jumpIf(a64::Condition condition, Label target);
  void jumpIfZero(const a64::Register& value, bool isZero, Label target);
  /// May change the flags.
  void jumpIfBit(const a64::Register& value, unsigned bit, bool isSet, Label target);

  // None of these changes the flags.

  void copy(Register to, Register from);
  /// For a Relocation::Kind::Address.
  void loadUnlinkedAddress(Register to) {
    adrp(wide(to), int64_t{0});
    ldr(wide(to), a64::MemOperand(wide(to)));
  }
  /// A float may pass through kScratch.
  void materialize(Register to, uint64_t bits);
  /// Either register may be the stack pointer. `spare` is needed beyond 24 bits.
  void addConstant(const a64::Register& to, const a64::Register& from, int64_t amount,
                   Register spare);
  /// The operand for an access of 2^`sizeShift` bytes. `spare` holds an offset that does not fit.
  a64::MemOperand at(const a64::Register& base, int64_t offset, unsigned sizeShift, Register spare);
  /// Loads or stores the word at the stack pointer plus `offset`, as one pair with the instruction
  /// before if that did the same to its neighbour. kScratch holds an offset that does not fit.
  void transferWord(Transfer transfer, Register reg, int64_t offset);

  /// The final bytes, which are of no use unless everyJumpReaches().
  std::vector<uint8_t> finish();
  bool everyJumpReaches() const { return everyJumpReaches_; }
  uint32_t offsetOf(Label label) const { return labels_[label]; }

  /// Points the jump or call at `offset` to the code `distance` bytes from it, if it can reach.
  static bool link(std::span<uint8_t> code, uint32_t offset, int64_t distance);

 private:
  static constexpr uint32_t kUnconditional = UINT32_MAX;

  struct Jump {
    uint32_t offset;
    Label target;
    uint32_t position;  // Among the conditional ones.
  };
  struct WordTransfer {
    uint32_t end;
    Transfer transfer;
    Register reg;
    int64_t offset;
  };

  void flush();
  Reach nextReach() const {
    return conditionalJumps_ < reaches_.size() ? reaches_[conditionalJumps_] : Reach::BitTest;
  }
  /// Calls `emit(isOpposite, instructionsAhead)` for the conditional part.
  template <typename EmitJump>
  void jumpConditionally(Label target, EmitJump emit);
  void materializeFloat(Register to, uint64_t bits);
  bool pairsWithLast(const WordTransfer& next) const;
  void lengthenJumps();

  std::vector<Reach>& reaches_;
  std::vector<uint8_t> bytes_;
  IdVector<Label, uint32_t> labels_;
  std::vector<Jump> jumps_;
  std::optional<WordTransfer> lastTransfer_;
  uint32_t conditionalJumps_ = 0;
  bool everyJumpReaches_ = true;
};

}  // namespace weir::backend::aarch64
