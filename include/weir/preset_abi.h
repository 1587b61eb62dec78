// The memory layout and the slow paths that the preset GC models assume of a runtime.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "weir/gc_state.h"
#include "weir/runtime_interface.h"
#include "weir/types.h"

namespace weir::preset {

enum class Collector : uint8_t { Shenandoah, Brooks, G1, None };
inline constexpr std::array<std::string_view, 4> kCollectorNames = {"shenandoah", "brooks", "g1",
                                                                    "none"};

// An object starts with one 64-bit header:
//   bits  0..22  the type's tag
//   bit      23  the runtime's own
//   bits 24..63  the signed distance to the object's copy, in words; 0 until it is forwarded
// A zero distance makes resolving an object branch-free, and a new header a 32-bit immediate.
inline constexpr unsigned kHeaderSize = 8;
inline constexpr uint64_t kTagMask = (1U << 23) - 1;
inline constexpr unsigned kForwardingShift = 24;

inline constexpr unsigned kObjectAlignment = 8;
inline constexpr unsigned kMinObjectSize = 16;
inline constexpr unsigned kArrayLengthOffset = 8;  // An i32, followed by four zero bytes.
inline constexpr unsigned kArrayDataOffset = 16;

/// An array's tag is its element type; the tags of structs follow.
constexpr uint32_t arrayTag(Type element) { return static_cast<uint32_t>(element); }
inline constexpr uint32_t kFirstStructTag = 32;

inline constexpr unsigned kRegionShift = 18;

/// Under g1, a store of a reference dirties the card of its slot, or of its struct's header.
inline constexpr unsigned kCardShift = 9;
inline constexpr uint8_t kDirtyCard = 1;

/// Entries that a SATB buffer holds past its limit, so that a run of barriers needs only one check.
/// The cursor may be past the limit at any time.
inline constexpr unsigned kSatbSlack = 64;

/// What the thread register points to. `marking` is never set together with another state bit.
struct Thread {
  StateMask state = 0;
  std::array<uint8_t, kStateBitCount> flags{};  // The same bits, one byte each, as 0 or 1.
  uint8_t pollRequested = 0;                    // Non-zero makes the next poll call kPoll.
  uintptr_t allocationTop = 0;                  // Memory above it need not be zero.
  uintptr_t allocationLimit = 0;
  uintptr_t satbCursor = 0;  // Ascends over references in their heap encoding; some may be null.
  uintptr_t satbLimit = 0;
  uintptr_t collectionSet = 0;  // The byte at collectionSet + (address >> kRegionShift).
  FrameAnchor anchor;
  uintptr_t cardTable = 0;  // The byte at cardTable + (address >> kCardShift). Only g1 has one.
};

// Runtime entries that may reach a safepoint.

/// poll()
inline constexpr std::string_view kPoll = "poll";
/// allocate(size) -> uninitialised memory, or 0 when the heap is full. The caller writes the header
/// and zeroes the rest before its next safepoint.
inline constexpr std::string_view kAllocate = "allocate";

// Leaf entries, which never reach one.

/// flush_satb(), called once the cursor is at or past the limit. It leaves the cursor below it.
inline constexpr std::string_view kFlushSatb = "flush_satb";
/// evacuate(object) -> its copy, for an object in the collection set that was not seen forwarded.
inline constexpr std::string_view kEvacuate = "evacuate";
/// heal(value, object, offset) -> the copy of `value`, which is in the collection set and was
/// loaded from that slot. It makes the copy if there is none, and puts it in the slot by
/// compare-and-swap.
inline constexpr std::string_view kHeal = "heal";
/// load_weak(object) -> what a weak load of the non-null `object` gives: null if it is dead, else
/// the object, kept alive and resolved.
inline constexpr std::string_view kLoadWeak = "load_weak";

// Leaf entries for the `count` reference slots of `object` from `offset`: (object, offset, count).

/// Logs what each holds, as the SATB barrier would. It leaves the thread's cursor where it is.
inline constexpr std::string_view kLogRange = "log_range";
/// Heals each that refers to the collection set.
inline constexpr std::string_view kHealRange = "heal_range";
/// Heals each whose object already has a copy.
inline constexpr std::string_view kResolveRange = "resolve_range";

}  // namespace weir::preset
