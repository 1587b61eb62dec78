#pragma once

#include <span>

#include <absl/status/status.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include "backend/target.h"

namespace weir {

/// Lays out pieces of code one after another, and completes their relocations. A symbol that may be
/// out of reach gets a veneer after the last piece, which is used only if it is.
class Linker {
 public:
  /// Which symbols may be out of reach.
  enum class Far : uint8_t { Host, AllButFunctions, All };

  Linker(const backend::Target& target, Far far) : target_(target), far_(far) {}

  /// Both outlive the linker.
  void add(std::span<const uint8_t> bytes, std::span<const backend::Relocation> relocations);
  /// After the last piece so far.
  void leaveRoom(size_t size) { end_ += size; }
  size_t offsetOf(size_t piece) const { return pieces_[piece].offset; }
  size_t size() const { return veneerOffset(veneers_.size()); }

  /// Fills the first size() bytes of `buffer` with code that runs at `address`.
  absl::Status write(std::span<uint8_t> buffer, uintptr_t address,
                     llvm::function_ref<uintptr_t(backend::Symbol)> addressOf) const;

 private:
  struct Piece {
    std::span<const uint8_t> bytes;
    std::span<const backend::Relocation> relocations;
    size_t offset;
  };

  bool mayBeFar(backend::Symbol symbol) const;
  size_t veneerOffset(size_t index) const;

  const backend::Target& target_;
  Far far_;
  llvm::SmallVector<Piece, 4> pieces_;
  llvm::SmallVector<backend::Symbol, 8> veneers_;  // Sorted.
  size_t end_ = 0;
};

}  // namespace weir
