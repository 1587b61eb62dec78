// The fill stubs: x0 is the address, x1 the value and x2 the count.
//
// A stub repeats its element over a register, general or vector as the processor prefers. From
// there on all element sizes share their code. Up to 160 bytes, it jumps into a table of equally
// long entries, each with the planner's stores for one length and no branch. A longer fill aligns
// to 16 bytes, stores 128 bytes a trip, and finishes through the table.
//
// A long fill with zero asks the processor for the block size of `DC ZVA`, and whether it is
// allowed. So the same code is right on every processor, whichever one it was tuned for.
#include <fmt/core.h>

#include "backend/aarch64/fill_stores.h"
#include "backend/aarch64/range_stubs.h"
#include "backend/listing.h"

namespace weir::backend::aarch64 {
namespace {

using a64::x0;
using a64::x1;
using a64::x16;
using a64::x17;
using a64::x2;
using a64::x3;

constexpr Register kValue = generalRegister(1);
constexpr int64_t kAlignment = 16;
constexpr uint32_t kRoutineAlignment = 16;
// Below this, asking about `DC ZVA` and aligning to its block cost more than it saves.
constexpr int64_t kLeastZvaBytes = 512;
constexpr uint32_t kZvaHeadTrip = 64;
constexpr auto kZvaRegister = static_cast<a64::SystemRegister>(
    a64::SystemRegisterEncoder<3, 3, 0, 0, 7>::value);  // DCZID_EL0
constexpr unsigned kZvaProhibitedBit = 4;

class FillStubs {
 public:
  FillStubs(Assembler& as, uint32_t& labelCount, Cpu cpu, Stubs& stubs)
      : as_(as),
        labelCount_(labelCount),
        stubs_(stubs),
        isSimd_(cpu.has(CpuFeature::SimdFill)),
        source_(isSimd_ ? kFloatScratch : kValue) {}

  void run() {
    emitTable();
    routine("fill.long", [&] { emitLong(); });
    for (unsigned shift = 0; shift < kElementSizes; ++shift) {
      stubs_.fill[shift] = routine(stubName({Symbol::Kind::Fill, shift}), [&] { emitStub(shift); });
    }
  }

 private:
  Label newLabel() { return static_cast<Label>(labelCount_++); }

  template <typename Emit>
  uint32_t routine(std::string name, Emit emit) {
    as_.makeRoom();
    as_.align(kRoutineAlignment);
    const uint32_t offset = as_.offset();
    emit();
    stubs_.routines.push_back({std::move(name), offset, as_.offset()});
    return offset;
  }

  void storeAll(uint32_t bytes) {
    storePlanned(as_, source_, x0, 0, planStores(bytes, {1, pairBytes(source_)}));
  }

  /// The longest entry has 160 bytes' worth of pairs, one addition and the return.
  uint32_t entryBytes() const { return isSimd_ ? 32 : 48; }

  void emitTable() {
    as_.align(64);
    table_ = as_.offset();
    for (uint32_t bytes = 0; bytes <= kFillTableBytes; ++bytes) {
      routine(fmt::format("fill.entry{}", bytes), [&] {
        storeAll(bytes);
        as_.ret();
      });
      const uint32_t next = table_ + ((bytes + 1) * entryBytes());
      assert(as_.offset() <= next);
      while (as_.offset() < next) as_.nop();
    }
  }

  /// x2 counts units of 2^`shift` bytes.
  void jumpThroughTable(unsigned shift) {
    as_.adr(x16, int64_t{table_} - as_.offset());
    if (!isSimd_) as_.add(x2, x2, a64::Operand(x2, a64::LSL, 1));
    as_.add(x16, x16, a64::Operand(x2, a64::LSL, shift + (isSimd_ ? 5 : 4)));
    as_.br(x16);
  }

  void emitStub(unsigned shift) {
    const Label isLong = newLabel();
    repeatElement(as_, source_, kValue, shift);
    as_.cmp(x2, kFillTableBytes >> shift);
    as_.jumpIf(a64::hi, shift == 0 && !isSimd_ ? long_ : isLong);
    jumpThroughTable(shift);
    if (shift == 0 && !isSimd_) return;
    as_.bind(isLong);
    if (isSimd_ && shift != 3) as_.and_(x1, x1, (int64_t{1} << (8U << shift)) - 1);
    if (shift != 0) as_.lsl(x2, x2, shift);
    as_.jump(long_);
  }

  // x2 counts bytes, x3 is the end, and x1 is 0 only if the element is.
  void emitLong() {
    const Label isZero = newLabel();
    const Label align = newLabel();
    const Label loop = newLabel();
    const Label finish = newLabel();
    as_.bind(long_);
    as_.add(x3, x0, x2);
    as_.jumpIfZero(x1, true, isZero);
    as_.bind(align);
    storeAll(kAlignment);
    as_.add(x0, x0, kAlignment);
    as_.and_(x0, x0, -kAlignment);
    as_.bind(loop);
    storeAll(kFillTripBytes);
    as_.add(x0, x0, kFillTripBytes);
    as_.bind(finish);
    as_.sub(x2, x3, x0);
    as_.cmp(x2, kFillTableBytes);
    as_.jumpIf(a64::hi, loop);
    jumpThroughTable(0);
    as_.bind(isZero);
    emitZva(align);
    as_.jump(finish);
  }

  /// Zeroes up to the last whole block, and leaves x0 there; or changes nothing, and goes to
  /// `unsuited`. With two blocks in the range, one of them is aligned.
  void emitZva(Label unsuited) {
    const Label head = newLabel();
    const Label loop = newLabel();
    const a64::Register block = x17;
    as_.cmp(x2, kLeastZvaBytes);
    as_.jumpIf(a64::lo, unsuited);
    as_.mrs(x16, kZvaRegister);
    as_.jumpIfBit(x16, kZvaProhibitedBit, true, unsuited);
    as_.and_(x16, x16, (1 << kZvaProhibitedBit) - 1);
    as_.movz(block, 4);  // The register counts words.
    as_.lslv(block, block, x16);
    as_.cmp(x2, a64::Operand(block, a64::LSL, 1));
    as_.jumpIf(a64::lo, unsuited);

    as_.neg(x16, block);
    as_.and_(x2, x3, x16);  // The end of the last block.
    as_.and_(x16, x0, x16);
    as_.add(x16, x16, block);  // The start of the first.
    as_.bind(head);
    storeAll(kZvaHeadTrip);
    as_.add(x0, x0, kZvaHeadTrip);
    as_.cmp(x0, x16);
    as_.jumpIf(a64::lo, head);
    as_.mov(x0, x16);
    as_.bind(loop);
    as_.dc(a64::ZVA, x0);
    as_.add(x0, x0, block);
    as_.cmp(x0, x2);
    as_.jumpIf(a64::lo, loop);
  }

  Assembler& as_;
  uint32_t& labelCount_;
  Stubs& stubs_;
  bool isSimd_;
  Register source_;
  Label long_ = newLabel();
  uint32_t table_ = 0;
};

}  // namespace

void emitFillStubs(Assembler& as, uint32_t& labelCount, Cpu cpu, Stubs& stubs) {
  FillStubs(as, labelCount, cpu, stubs).run();
}

}  // namespace weir::backend::aarch64
