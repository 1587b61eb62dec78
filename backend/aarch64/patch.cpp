#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/assembler.h"
#include "backend/aarch64/hooks.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {
namespace {

constexpr unsigned kPageShift = 12;

/// Writes over instructions that are already there.
class Patcher : public a64::Assembler {
 public:
  Patcher(uint8_t* start, size_t size) : a64::Assembler(start, size) { SetAllowAssembler(true); }
  Patcher(const Patcher&) = delete;
  Patcher& operator=(const Patcher&) = delete;
  ~Patcher() override { FinalizeCode(); }
};

}  // namespace

bool patch(Patch patch, uint8_t* end, uintptr_t address, uintptr_t target) {
  if (patch == Patch::Call) {
    return Assembler::link({end - kInstructionSize, end}, 0,
                           static_cast<int64_t>(target - address + kInstructionSize));
  }
  constexpr size_t kSize = size_t{2} * kInstructionSize;
  const auto pages =
      static_cast<int64_t>((target >> kPageShift) - ((address - kSize) >> kPageShift));
  if (!llvm::isInt<21>(pages)) return false;
  const auto inPage = static_cast<int64_t>(target % (1U << kPageShift));
  const a64::Register to =
      wide(generalRegister(reinterpret_cast<const a64::Instruction*>(end - kSize)->GetRd()));
  Patcher as(end - kSize, kSize);
  as.adrp(to, pages);
  patch == Patch::Address ? as.add(to, to, inPage) : as.ldr(to, a64::MemOperand(to, inPage));
  return true;
}

// The scratch registers hold the arguments of a runtime entry. Its veneer borrows x0, which the
// instruction before the stub gives back.
void writeVeneer(std::span<uint8_t, kVeneerSize> veneer, Symbol symbol, uintptr_t target) {
  constexpr uint32_t kCell = kVeneerSize - kWordSize;
  const bool borrows =
      symbol.kind == Symbol::Kind::Runtime || symbol.kind == Symbol::Kind::RuntimeWithFloats;
  const a64::Register through = borrows ? a64::x0 : wide(kScratch);
  Patcher as(veneer.data(), kCell);
  if (borrows) as.str(through, a64::MemOperand(a64::sp, -int64_t{kStackAlignment}, a64::PreIndex));
  as.ldr(through, (kCell - as.GetCursorOffset()) / kInstructionSize);
  as.br(through);
  llvm::support::endian::write64le(&veneer[kCell], borrows ? target - kInstructionSize : target);
}

}  // namespace weir::backend::aarch64
