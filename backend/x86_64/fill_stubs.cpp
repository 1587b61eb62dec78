// The fill stubs: rdi is the address, rsi the value and rdx the count.
//
// Most fills are short, and their lengths vary from call to call, so what a short one costs is its
// mispredicted branches. There are three ways to fill up to 160 bytes:
//
//   Table    one indirect jump, to the planner's stores for exactly that length. It makes the
//            fewest stores, and mispredicts whenever the length changes.
//   Clamped  the same stores for a whole class of lengths. Above 32 bytes their offsets are clamped
//            to the range; below, those that are too wide are sent to the stack's red zone.
//   Masked   three AVX-512 stores, masked by element, for every length up to 192 bytes.
//
// Longer fills store one vector, align, and loop. From kLeastRepBytes they use `rep stos`, which
// does not read the lines it overwrites. Non-temporal stores were never faster: see docs/fills.md.
//
// Every store starts and ends between two elements, and `rep stos` has the element's size.
#include <fmt/core.h>

#include "backend/listing.h"
#include "backend/x86_64/fill_stores.h"
#include "backend/x86_64/range_stubs.h"
#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {
namespace {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers.

constexpr uint32_t kEntryShift = 6;  // An entry of the table has a cache line to itself.
constexpr uint32_t kBlock = 32;      // What a clamped offset moves.
constexpr uint32_t kMaskedFillBytes = 3 * kLineBytes;
constexpr auto kNear = Xbyak::CodeGenerator::T_NEAR;

enum class Dispatch : uint8_t { Table, Clamped, Masked };

Dispatch dispatchFor(Cpu cpu) {
  if (fillsWithMasks(cpu)) return Dispatch::Masked;
  return cpu.has(CpuFeature::FillTable) ? Dispatch::Table : Dispatch::Clamped;
}

class FillStubs {
 public:
  FillStubs(Xbyak::CodeGenerator& as, Cpu cpu, Stubs& stubs)
      : as_(as),
        cpu_(cpu),
        stubs_(stubs),
        dispatch_(dispatchFor(cpu)),
        width_(dispatch_ == Dispatch::Masked ? kLineBytes : vectorBytes(cpu)),
        filler_(as, cpu, dispatch_ == Dispatch::Masked ? kUpperVector : kEmitterScratch, width_) {}

  void run() {
    for (unsigned shift = 0; shift < kElementSizes; ++shift) {
      stubs_.fill[shift] = routine(stubName({Symbol::Kind::Fill, shift}), [&] { emitStub(shift); });
    }
    if (dispatch_ == Dispatch::Table) emitTable();
  }

 private:
  template <typename Emit>
  uint32_t routine(std::string name, Emit emit) {
    as_.nop(-as_.getSize() % kLineBytes);
    const auto offset = static_cast<uint32_t>(as_.getSize());
    emit();
    stubs_.routines.push_back({std::move(name), offset, static_cast<uint32_t>(as_.getSize())});
    return offset;
  }

  void bindAligned(Xbyak::Label& label) {
    as_.nop(-as_.getSize() % 32);
    as_.L(label);
  }

  void leave() {
    filler_.release();
    as_.ret();
  }

  void toBytes(unsigned shift) {
    if (shift != 0) as_.shl(rdx, static_cast<int>(shift));
  }

  void storeAll(const Xbyak::RegExp& start, uint32_t bytes) {
    const uint32_t narrowest = std::min(std::bit_floor(bytes), 4U);
    if (bytes != 0 && narrowest < 4) filler_.copyTo(eax);
    for (const auto [offset, width] : planStores(bytes, {narrowest, width_})) {
      if (width >= 4) {
        filler_.store(start + offset, width);
      } else {
        as_.mov(ptr[start + offset], sized(kRax, static_cast<int>(width * 8)));
      }
    }
  }

  void emitStub(unsigned shift) {
    Xbyak::Label isLong;
    filler_.broadcast(kRsi, shift);
    switch (dispatch_) {
      case Dispatch::Table: emitTableDispatch(shift, isLong); break;
      case Dispatch::Clamped: emitClamped(shift, isLong); break;
      case Dispatch::Masked: emitMasked(shift, isLong); break;
    }
    bindAligned(isLong);
    emitLong(shift);
  }

  void emitTableDispatch(unsigned shift, Xbyak::Label& isLong) {
    toBytes(shift);
    as_.cmp(rdx, kFillTableBytes);
    as_.ja(isLong);
    jumpThroughTable();
  }

  void jumpThroughTable() {
    as_.lea(rax, ptr[rip + table_]);
    as_.shl(edx, kEntryShift);
    as_.add(rax, rdx);
    as_.jmp(rax);
  }

  // The vector holds the same bytes whatever the element's size, so all sizes share the table.
  void emitTable() {
    for (uint32_t bytes = 0; bytes <= kFillTableBytes; ++bytes) {
      routine(fmt::format("fill.entry{}", bytes), [&] {
        if (bytes == 0) as_.L(table_);
        storeAll(rdi, bytes);
        leave();
      });
      assert(stubs_.routines.back().end - stubs_.routines.back().offset <= 1U << kEntryShift);
    }
  }

  void emitClamped(unsigned shift, Xbyak::Label& isLong) {
    Xbyak::Label isShort;
    toBytes(shift);
    as_.cmp(rdx, kBlock);
    as_.jbe(isShort, kNear);
    as_.cmp(rdx, kFillTableBytes);
    as_.ja(isLong, kNear);
    as_.sub(edx, kBlock);
    storeAll(rdi, kBlock);
    for (uint32_t offset = kBlock; offset + kBlock < kFillTableBytes; offset += kBlock) {
      as_.mov(eax, offset);
      as_.cmp(eax, edx);
      as_.cmova(eax, edx);
      storeAll(rdi + rax, kBlock);
    }
    storeAll(rdi + rdx, kBlock);
    leave();
    bindAligned(isShort);
    emitDiverted(shift);
  }

  // A store at each end, for each width. Once they no longer fit, they go below the stack pointer.
  void emitDiverted(unsigned shift) {
    Xbyak::Label done;
    as_.test(edx, edx);
    as_.jz(done);
    const uint32_t element = 1U << shift;
    if (element < 4) as_.mov(ptr[rdi], sized(kRsi, 8 << shift));
    if (element == 1) {
      as_.mov(ptr[rdi + rdx - 1], sil);
      as_.mov(eax, edx);
      as_.shr(eax, 1);
      as_.mov(ptr[rdi + rax], sil);
    }
    as_.lea(rax, ptr[rsp - kBlock]);
    for (uint32_t width = std::max(element, 4U); width < kBlock; width *= 2) {
      if (width != element) {
        as_.cmp(edx, width);
        as_.cmovb(rdi, rax);
      }
      filler_.store(rdi, width);
      if (width != element) filler_.store(rdi + rdx - width, width);
    }
    as_.L(done);
    leave();
  }

  // One mask serves three stores: at the start, at the end, and half way. Up to one vector they are
  // the same store, and beyond that the mask is full. Fewer would not show beside a call's cost.
  void emitMasked(unsigned shift, Xbyak::Label& isLong) {
    Xbyak::Label exceedsMasks;
    as_.cmp(rdx, kMaskedFillBytes >> shift);
    as_.ja(exceedsMasks);
    filler_.setMask(kRdx, kRcx);
    as_.xor_(eax, eax);
    as_.sub(edx, kLineBytes >> shift);
    as_.cmovb(edx, eax);
    filler_.storeMasked(rdi, shift);
    filler_.storeMasked(rdi + rdx * (1 << shift), shift);
    as_.shr(edx, 1);
    filler_.storeMasked(rdi + rdx * (1 << shift), shift);
    leave();

    bindAligned(exceedsMasks);
    toBytes(shift);
    as_.cmp(rdx, 2 * kMaskedFillBytes);
    as_.ja(isLong);
    storeAll(rdi, kMaskedFillBytes);
    storeAll(rdi + rdx - kMaskedFillBytes, kMaskedFillBytes);
    leave();
  }

  // There is room for the first vector and one trip.
  void emitLong(unsigned shift) {
    Xbyak::Label isHuge;
    Xbyak::Label loop;
    if (cpu_.has(CpuFeature::Erms)) {
      as_.cmp(rdx, kLeastRepBytes);
      as_.jae(isHuge, kNear);
    }
    as_.lea(rcx, ptr[rdi + rdx - kFillTripBytes]);
    storeAll(rdi, width_);
    as_.or_(rdi, width_ - 1);
    as_.inc(rdi);
    bindAligned(loop);
    storeAll(rdi, kFillTripBytes);
    as_.sub(rdi, -kFillTripBytes);
    as_.cmp(rdi, rcx);
    as_.jb(loop);
    if (dispatch_ == Dispatch::Table) {
      as_.lea(rdx, ptr[rcx + kFillTripBytes]);
      as_.sub(rdx, rdi);
      jumpThroughTable();
    } else {
      storeAll(rcx, kFillTripBytes);
      leave();
    }
    if (!cpu_.has(CpuFeature::Erms)) return;
    as_.L(isHuge);
    emitRep(shift);
  }

  void emitRep(unsigned shift) {
    as_.mov(rax, rsi);
    as_.mov(rcx, rdx);
    if (shift != 0) as_.shr(rcx, static_cast<int>(shift));
    using Generator = Xbyak::CodeGenerator;
    constexpr std::array kStores = {&Generator::stosb, &Generator::stosw, &Generator::stosd,
                                    &Generator::stosq};
    as_.rep();
    (as_.*kStores[shift])();
    leave();
  }

  Xbyak::CodeGenerator& as_;
  Cpu cpu_;
  Stubs& stubs_;
  Dispatch dispatch_;
  uint32_t width_;
  VectorFiller filler_;
  Xbyak::Label table_;
};

}  // namespace

void emitFillStubs(Xbyak::CodeGenerator& as, Cpu cpu, Stubs& stubs) {
  FillStubs(as, cpu, stubs).run();
}

}  // namespace weir::backend::x86_64
