// The copy stub: rdi is the destination, rsi the source and rdx the count.
//
// Up to four vectors are all loaded before any is stored, so an overlap does not matter. A longer
// copy first loads both of its ends, then loops over the aligned middle in the direction that reads
// an overlap before writing it, and stores the ends last.
//
// Every access starts and ends between two elements: the widths that a length selects are multiples
// of any element size that divides it. So the element sizes share all but their first instruction.
#include "backend/listing.h"
#include "backend/x86_64/assembler.h"
#include "backend/x86_64/range_stubs.h"

namespace weir::backend::x86_64 {
namespace {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers.

constexpr int kFirstVector = 11;  // Five from here, as in kDestroyedByCopy.
constexpr auto kNear = Xbyak::CodeGenerator::T_NEAR;

class CopyStubs {
 public:
  CopyStubs(Xbyak::CodeGenerator& as, Cpu cpu)
      : as_(as), width_(static_cast<int>(vectorBytes(cpu))) {}

  // Each size's entry doubles the count, and falls into that of the next smaller one.
  void run(Stubs& stubs) {
    as_.nop(-as_.getSize() % 64);
    for (unsigned shift = kElementSizes; shift-- > 0;) {
      stubs.copy[shift] = static_cast<uint32_t>(as_.getSize());
      shift == 0 ? emitBody() : as_.add(rdx, rdx);
      stubs.routines.push_back({stubName({Symbol::Kind::Copy, shift}), stubs.copy[shift],
                                static_cast<uint32_t>(as_.getSize())});
    }
  }

 private:
  static Xbyak::Xmm vector(int number, int width) {
    if (width == 32) return Xbyak::Ymm(kFirstVector + number);
    return Xbyak::Xmm(kFirstVector + number);
  }
  void load(int number, const Xbyak::RegExp& from, int width) {
    const Xbyak::Xmm to = vector(number, width);
    width == 32 ? as_.vmovups(to, ptr[from]) : as_.movups(to, ptr[from]);
  }
  void store(const Xbyak::RegExp& to, int number, int width) {
    const Xbyak::Xmm from = vector(number, width);
    width == 32 ? as_.vmovups(ptr[to], from) : as_.movups(ptr[to], from);
  }
  void leave(int width) {
    if (width == 32) as_.vzeroupper();
    as_.ret();
  }

  void emitBody() {
    Xbyak::Label isLong;
    Xbyak::Label isShort;
    as_.cmp(rdx, 16);
    as_.jb(isShort, kNear);
    as_.cmp(rdx, 4 * width_);
    as_.ja(isLong, kNear);
    for (int half = 16; half < 4 * width_; half *= 2) {
      Xbyak::Label isLonger;
      if (half < 2 * width_) {
        as_.cmp(rdx, 2 * half);
        as_.ja(isLonger);
      }
      emitBothEnds(half);
      as_.L(isLonger);
    }
    as_.L(isShort);
    emitShort();
    as_.L(isLong);
    Xbyak::Label isBackward;
    as_.mov(rax, rdi);
    as_.sub(rax, rsi);
    as_.cmp(rax, rdx);
    as_.jb(isBackward, kNear);
    emitForward();
    as_.L(isBackward);
    emitBackward();
  }

  void emitBothEnds(int half) {
    const int width = std::min(half, width_);
    for (int i = 0; i < half / width; ++i) {
      load(2 * i, rsi + (i * width), width);
      load((2 * i) + 1, rsi + rdx - ((i + 1) * width), width);
    }
    for (int i = 0; i < half / width; ++i) {
      store(rdi + (i * width), 2 * i, width);
      store(rdi + rdx - ((i + 1) * width), (2 * i) + 1, width);
    }
    leave(width);
  }

  void emitShort() {
    for (int width = 8; width != 0; width /= 2) {
      Xbyak::Label isShorter;
      as_.cmp(edx, width);
      as_.jb(isShorter);
      as_.mov(sized(kRax, width * 8), ptr[rsi]);
      as_.mov(sized(kRcx, width * 8), ptr[rsi + rdx - width]);
      as_.mov(ptr[rdi], sized(kRax, width * 8));
      as_.mov(ptr[rdi + rdx - width], sized(kRcx, width * 8));
      as_.ret();
      as_.L(isShorter);
    }
    as_.ret();
  }

  /// Copies two vectors to rax. rsi is the distance to the source.
  void emitTrip() {
    for (const int i : {0, 1}) load(i, rax + rsi + (i * width_), width_);
    for (const int i : {0, 1}) store(rax + (i * width_), i, width_);
  }

  void emitForward() {
    Xbyak::Label loop;
    load(2, rsi, width_);
    for (const int i : {0, 1}) load(3 + i, rsi + rdx + ((i - 2) * width_), width_);
    as_.sub(rsi, rdi);
    as_.lea(rcx, ptr[rdi + rdx - (2 * width_)]);
    as_.lea(rax, ptr[rdi + width_]);
    as_.and_(rax, -width_);
    as_.L(loop);
    emitTrip();
    as_.add(rax, 2 * width_);
    as_.cmp(rax, rcx);
    as_.jb(loop);
    for (const int i : {0, 1}) store(rcx + (i * width_), 3 + i, width_);
    store(rdi, 2, width_);
    leave(width_);
  }

  void emitBackward() {
    Xbyak::Label loop;
    load(2, rsi + rdx - width_, width_);
    for (const int i : {0, 1}) load(3 + i, rsi + (i * width_), width_);
    as_.sub(rsi, rdi);
    as_.lea(rax, ptr[rdi + rdx - (2 * width_) - 1]);
    as_.and_(rax, -width_);
    as_.L(loop);
    emitTrip();
    as_.sub(rax, 2 * width_);
    as_.cmp(rax, rdi);
    as_.ja(loop);
    for (const int i : {0, 1}) store(rdi + (i * width_), 3 + i, width_);
    store(rdi + rdx - width_, 2, width_);
    leave(width_);
  }

  Xbyak::CodeGenerator& as_;
  int width_;
};

}  // namespace

void emitCopyStubs(Xbyak::CodeGenerator& as, Cpu cpu, Stubs& stubs) {
  CopyStubs(as, cpu).run(stubs);
}

}  // namespace weir::backend::x86_64
