// The algorithm that HotSpot's AArch64 stubs use: fewer than 8 bytes go by element; otherwise it
// aligns to 8 bytes, jumps into an unrolled loop of eight pairs, and overwrites the last word.
//
// It has no frame and no test for a zero value here, both of which would only slow it down.
#include "bench/fill/older_stubs.h"

#include "backend/aarch64/assembler.h"

namespace weir::bench {
namespace {

namespace a64 = vixl::aarch64;
using backend::Label;

constexpr int64_t kWord = 8;
constexpr int64_t kPairsPerTrip = 8;

class OlderStubs {
 public:
  backend::Stubs run() {
    backend::Stubs stubs;
    for (unsigned shift = 0; shift < backend::kElementSizes; ++shift) {
      as_.align(16);
      stubs.fill[shift] = as_.offset();
      emitStub(shift);
    }
    stubs.bytes = as_.finish();
    return stubs;
  }

 private:
  Label newLabel() { return static_cast<Label>(labelCount_++); }

  /// If that bit of `tested` is set, stores 2^`shift` bytes and moves on.
  void storeIf(const a64::Register& tested, unsigned bit, unsigned shift, int64_t elements) {
    const Label skip = newLabel();
    const a64::MemOperand next(to_, 1 << shift, a64::PostIndex);
    as_.jumpIfBit(tested, bit, false, skip);
    if (shift == 0) as_.strb(value_.W(), next);
    if (shift == 1) as_.strh(value_.W(), next);
    if (shift >= 2) as_.str(shift == 2 ? value_.W() : value_, next);
    if (elements != 0) as_.sub(count_, count_, elements);
    as_.bind(skip);
  }

  void emitStub(unsigned shift) {
    if (shift == 3) {
      fillWords(count_);
      return as_.ret();
    }
    const Label isShort = newLabel();
    const Label done = newLabel();
    const a64::Register words = a64::x3;
    as_.cmp(count_, kWord >> shift);
    for (unsigned bits = 8U << shift; bits < 32; bits *= 2) as_.bfi(value_, value_, bits, bits);
    as_.jumpIf(a64::lo, isShort);
    for (unsigned bit = shift; bit < 3; ++bit) storeIf(to_, bit, bit, 1 << (bit - shift));
    as_.lsr(words, count_, 3 - shift);
    as_.bfi(value_, value_, 32, 32);
    as_.sub(count_, count_, a64::Operand(words, a64::LSL, 3 - shift));
    fillWords(words);
    as_.jumpIfZero(count_, true, done);
    as_.add(to_, to_, a64::Operand(count_, a64::LSL, shift));
    as_.str(value_, a64::MemOperand(to_, -kWord));
    as_.bind(done);
    as_.ret();
    as_.bind(isShort);
    for (unsigned bit = shift; bit < 3; ++bit) storeIf(count_, bit - shift, bit, 0);
    as_.ret();
  }

  // Each pair that the first trip stores is one instruction before the loop's test.
  void fillWords(const a64::Register& words) {
    const Label loop = newLabel();
    const int64_t wordsPerTrip = 2 * kPairsPerTrip;
    as_.and_(a64::x16, words, wordsPerTrip - 2);
    as_.sub(words, words, a64::x16);
    as_.add(to_, to_, a64::Operand(a64::x16, a64::LSL, 3));
    as_.adr(a64::x17, (4 + kPairsPerTrip) * backend::aarch64::kInstructionSize);
    as_.sub(a64::x17, a64::x17, a64::Operand(a64::x16, a64::LSL, 1));
    as_.br(a64::x17);
    as_.bind(loop);
    as_.add(to_, to_, wordsPerTrip * kWord);
    for (int64_t pair = -kPairsPerTrip; pair < 0; ++pair) {
      as_.stp(value_, value_, a64::MemOperand(to_, pair * 2 * kWord));
    }
    as_.subs(words, words, wordsPerTrip);
    as_.jumpIf(a64::ge, loop);
    storeIf(words, 0, 3, 0);
  }

  std::vector<backend::aarch64::Reach> reaches_;
  backend::aarch64::Assembler as_{reaches_};
  uint32_t labelCount_ = 0;
  a64::Register to_ = a64::x0;
  a64::Register value_ = a64::x1;
  a64::Register count_ = a64::x2;
};

}  // namespace

backend::Stubs emitOlderStubs() { return OlderStubs().run(); }

}  // namespace weir::bench
