#include "jit/linker.h"

#include <algorithm>

#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

namespace weir {

using backend::kVeneerSize;
using backend::Patch;
using backend::Relocation;

bool Linker::mayBeFar(backend::Symbol symbol) const {
  if (far_ == Far::Host) return symbol.isInHost();
  return far_ == Far::All || symbol.kind != backend::Symbol::Kind::Function;
}

size_t Linker::veneerOffset(size_t index) const {
  return llvm::alignTo(end_, backend::kWordSize) + (index * kVeneerSize);
}

void Linker::add(std::span<const uint8_t> bytes, std::span<const Relocation> relocations) {
  const size_t alignment = bytes.empty() ? 1 : backend::ObjectCode::kAlignment;
  pieces_.push_back({bytes, relocations, llvm::alignTo(end_, alignment)});
  end_ = pieces_.back().offset + bytes.size();
  for (const Relocation& relocation : relocations) {
    if (!mayBeFar(relocation.symbol)) continue;
    auto* const at = std::ranges::lower_bound(veneers_, relocation.symbol);
    if (at == veneers_.end() || *at != relocation.symbol) veneers_.insert(at, relocation.symbol);
  }
}

absl::Status Linker::write(std::span<uint8_t> buffer, uintptr_t address,
                           llvm::function_ref<uintptr_t(backend::Symbol)> addressOf) const {
  std::ranges::fill(buffer.first(size()), 0);
  for (size_t i = 0; i < veneers_.size(); ++i) {
    target_.writeVeneer(buffer.subspan(veneerOffset(i)).first<kVeneerSize>(), veneers_[i],
                        addressOf(veneers_[i]));
  }
  for (const Piece& piece : pieces_) {
    std::ranges::copy(piece.bytes, buffer.data() + piece.offset);
    for (const auto& [offset, kind, symbol] : piece.relocations) {
      const size_t end = piece.offset + offset;
      const auto patch = [&](Patch how, uintptr_t target) {
        return target_.patch(how, buffer.data() + end, address + end, target);
      };
      const bool isCall = kind == Relocation::Kind::Call;
      if (patch(isCall ? Patch::Call : Patch::Address, addressOf(symbol))) continue;
      if (mayBeFar(symbol)) {
        const uintptr_t veneer =
            address + veneerOffset(std::ranges::lower_bound(veneers_, symbol) - veneers_.begin());
        const uintptr_t cell = veneer + kVeneerSize - backend::kWordSize;
        if (isCall ? patch(Patch::Call, veneer) : patch(Patch::Cell, cell)) continue;
      }
      return absl::ResourceExhaustedError(
          fmt::format("{} bytes of code are more than a call can cross", size()));
    }
  }
  return absl::OkStatus();
}

}  // namespace weir
