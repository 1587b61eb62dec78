#include <algorithm>

#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include "backend/x86_64/hooks.h"

namespace weir::backend::x86_64 {

bool patch(Patch patch, uint8_t* end, uintptr_t address, uintptr_t target) {
  constexpr ptrdiff_t kOpcodeFromEnd = -6;
  constexpr uint8_t kLea = 0x8D;
  const auto distance = static_cast<int64_t>(target - address);
  if (!llvm::isInt<32>(distance)) return false;
  if (patch == Patch::Address) end[kOpcodeFromEnd] = kLea;
  llvm::support::endian::write32le(end - 4, static_cast<uint32_t>(distance));
  return true;
}

void writeVeneer(std::span<uint8_t, kVeneerSize> veneer, Symbol /*symbol*/, uintptr_t target) {
  constexpr uint32_t kCell = kVeneerSize - kWordSize;
  constexpr std::array<uint8_t, 6> kJumpThroughCell = {0xFF, 0x25, kCell - 6};
  constexpr uint8_t kBreakpoint = 0xCC;
  std::ranges::fill(veneer, kBreakpoint);
  std::ranges::copy(kJumpThroughCell, veneer.begin());
  llvm::support::endian::write64le(&veneer[kCell], target);
}

}  // namespace weir::backend::x86_64
