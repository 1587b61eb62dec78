// What is needed to walk and unwind a function's frames, and to explain where it stopped.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend/machine_function.h"
#include "weir/runtime_interface.h"

namespace weir::backend {

// A frame, from its base (the stack pointer before the call) downwards:
//   the return address, the saved registers in ascending order, spill slots, outgoing arguments.
inline constexpr int32_t kWordSize = 8;
inline constexpr int32_t kReturnAddressOffset = -kWordSize;
constexpr int32_t savedRegisterOffset(int32_t position) {
  return kReturnAddressOffset - (kWordSize * (position + 1));
}

/// How to find the caller's frame and registers at any instruction, as DWARF would tell it.
struct FrameDescription {
  struct SavedWord {
    Register reg;    // None for the return address, which comes first.
    int32_t offset;  // From the frame's base.
  };
  /// Holds from `offset` up to the next row.
  struct Row {
    uint32_t offset = 0;
    uint32_t frameSize = 0;  // From `anchor` up to the frame's base.
    uint8_t savedCount = 0;  // So many of `saved` are in memory. The rest are still in place.
    Register anchor = Register::None;  // None for the stack pointer.
  };

  llvm::SmallVector<SavedWord, 6> saved;
  /// Empty if the stack stays as the call left it.
  llvm::SmallVector<Row, 4> rows;
};

/// One place that holds a live reference. A place is a whole word, even for a narrow reference.
struct RootLocation {
  int32_t offset;  // From the frame's base, if `reg` is None.
  Register reg;
  bool isNarrow;
};

/// A fault further up is a wild access, even at an instruction that also checks for null.
inline constexpr uintptr_t kNullPages = 1U << 16;
/// The bytes that Stub::Fault adds to a frame, before it acts as a call of Stub::Trap.
inline constexpr uint32_t kFaultFrameSize = 16;

/// A place where a frame can wait: the return address of a call, or the end of a null check.
struct Site {
  enum class Kind : uint8_t {
    LeafCall,
    Trap,
    Fault,  // An access that stands in for a null check.
    // These have stack maps.
    Call,
    CatchingCall,
    Exit,
  };
  static constexpr uint32_t kNoDetail = UINT32_MAX;

  uint32_t returnOffset;
  uint32_t frameSize;  // From the stack pointer at that address up to the frame's base.
  uint32_t line;
  Kind kind;
  uint8_t savedCount;  // As in FrameDescription::Row.
  TrapKind trap{};
  /// The offset at which a fault's code starts, or an index into `exits` or `signatures`.
  uint32_t detail = kNoDetail;
  Span roots{};  // The stack map.

  bool hasStackMap() const { return kind >= Kind::Call; }
};

struct CodeTables {
  FrameDescription frame;
  std::vector<Site> sites;  // Sorted.
  std::vector<RootLocation> roots;
  std::vector<ExitDescription> exits;
  std::vector<std::vector<Type>> signatures;  // See Callee::argumentTypes.

  // Both give null if there is none.

  const Site* siteReturningTo(uint32_t offset) const {
    const auto site = std::ranges::lower_bound(sites, offset, {}, &Site::returnOffset);
    return site != sites.end() && site->returnOffset == offset ? &*site : nullptr;
  }
  const Site* siteFaultingAt(uint32_t offset) const {
    const auto site = std::ranges::upper_bound(sites, offset, {}, &Site::returnOffset);
    const bool isThere =
        site != sites.end() && site->kind == Site::Kind::Fault && site->detail <= offset;
    return isThere ? &*site : nullptr;
  }
};

}  // namespace weir::backend
