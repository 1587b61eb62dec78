// The copy stub: x0 is the destination, x1 the source and x2 the count.
//
// Up to 64 bytes are loaded from both ends before any is stored. A longer copy keeps its ends in
// registers while pairs of vectors move the aligned middle, away from any overlap. As in the stub
// for x86-64, no access splits an element, whatever its size.
#include <bit>

#include "backend/aarch64/range_stubs.h"
#include "backend/listing.h"

namespace weir::backend::aarch64 {
namespace {

using a64::MemOperand;
using a64::x0;
using a64::x1;
using a64::x2;
using a64::x3;

constexpr int64_t kVector = 16;
constexpr int64_t kPair = 2 * kVector;
constexpr unsigned kFirstVector = 27;  // Five from here, as in kDestroyedByCopy.

class CopyStubs {
 public:
  CopyStubs(Assembler& as, uint32_t& labelCount) : as_(as), labelCount_(labelCount) {}

  void run(Stubs& stubs) {
    as_.makeRoom();
    as_.align(kVector);
    for (unsigned shift = kElementSizes; shift-- > 0;) {
      const uint32_t offset = stubs.copy[shift] = as_.offset();
      shift == 0 ? emitBody() : as_.lsl(x2, x2, 1);
      stubs.routines.push_back({stubName({Symbol::Kind::Copy, shift}), offset, as_.offset()});
    }
  }

 private:
  Label newLabel() { return static_cast<Label>(labelCount_++); }

  /// A pair takes the vector after `number` too.
  void transfer(Transfer direction, unsigned number, int64_t bytes, const MemOperand& memory) {
    const auto vector = [&](unsigned each) {
      return sizedFloat(floatRegister(kFirstVector + each),
                        static_cast<int>(8 * std::min(bytes, kVector)));
    };
    if (bytes == kPair) {
      return direction == Transfer::Load ? as_.ldp(vector(number), vector(number + 1), memory)
                                         : as_.stp(vector(number), vector(number + 1), memory);
    }
    direction == Transfer::Load ? as_.ldr(vector(number), memory) : as_.str(vector(number), memory);
  }

  void loadEnds(int64_t head, int64_t tail) {
    transfer(Transfer::Load, 0, head, MemOperand(x1));
    transfer(Transfer::Load, head == kPair ? 2 : 1, tail, MemOperand(sourceEnd_, -tail));
  }
  void storeEndsAndReturn(int64_t head, int64_t tail) {
    transfer(Transfer::Store, 0, head, MemOperand(x0));
    transfer(Transfer::Store, head == kPair ? 2 : 1, tail, MemOperand(end_, -tail));
    as_.ret();
  }

  void emitBody() {
    const Label isLong = newLabel();
    as_.add(sourceEnd_, x1, x2);
    as_.add(end_, x0, x2);
    as_.cmp(x2, 2 * kPair);
    as_.jumpIf(a64::hi, isLong);
    for (int64_t half = kPair; half != 0; half /= 2) {
      const Label isShorter = newLabel();
      if (half == kPair) {
        as_.cmp(x2, half);
        as_.jumpIf(a64::lo, isShorter);
      } else {
        as_.jumpIfBit(x2, std::countr_zero(static_cast<uint64_t>(half)), false, isShorter);
      }
      loadEnds(half, half);
      storeEndsAndReturn(half, half);
      as_.bind(isShorter);
    }
    as_.ret();

    const Label isBackward = newLabel();
    as_.bind(isLong);
    as_.sub(x3, x0, x1);
    as_.cmp(x3, x2);
    as_.jumpIf(a64::lo, isBackward);
    emitLong(true);
    as_.bind(isBackward);
    emitLong(false);
  }

  // x3 and x1 point to the pair that was copied last, and x2 to the last one that need be.
  void emitLong(bool isForward) {
    const int64_t head = isForward ? kVector : kPair;
    const int64_t tail = isForward ? kPair : kVector;
    const int64_t step = isForward ? kPair : -kPair;
    const Label loop = newLabel();
    loadEnds(head, tail);
    isForward ? as_.sub(x3, x0, kVector) : as_.sub(x3, end_, 1);
    as_.and_(x3, x3, -kVector);
    as_.sub(x1, x1, x0);
    as_.add(x1, x1, x3);
    isForward ? as_.sub(x2, end_, 2 * kPair) : as_.add(x2, x0, kPair);
    as_.bind(loop);
    transfer(Transfer::Load, 3, kPair, MemOperand(x1, step, a64::PreIndex));
    transfer(Transfer::Store, 3, kPair, MemOperand(x3, step, a64::PreIndex));
    as_.cmp(x3, x2);
    as_.jumpIf(isForward ? a64::lo : a64::hi, loop);
    storeEndsAndReturn(head, tail);
  }

  Assembler& as_;
  uint32_t& labelCount_;
  a64::Register sourceEnd_ = wide(kScratch);
  a64::Register end_ = wide(kMoveScratch);
};

}  // namespace

void emitCopyStubs(Assembler& as, uint32_t& labelCount, Stubs& stubs) {
  CopyStubs(as, labelCount).run(stubs);
}

}  // namespace weir::backend::aarch64
