// What an embedder tells Weir about its heap and its collector: see docs/models.md.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weir/gc_state.h"
#include "weir/ref_encoding.h"
#include "weir/types.h"

namespace weir {

/// Where a barrier goes, with the parameters of its body. A body with a result filters its first
/// parameter: while no bit of its mask is set, the barrier is that parameter.
enum class BarrierSite : uint8_t {
  ReadObject,      // (object) -> object, before any read of it
  WrittenObject,   // (object) -> object, before any write to it
  StoredRef,       // (value) -> value, before it is stored
  BeforeRefStore,  // (object, offset)
  AfterRefStore,   // (object, offset, value)
  LoadedRef,       // (value, object, offset) -> value
  LoadedWeakRef,   // (value, object, offset) -> value
  RefCas,          // (swapped, object, offset, expected, value) -> swapped
  RefComparison,   // (same, a, b) -> same
  // (object, offset, count): once for all the references of a fill or a copy, in place of the sites
  // for one slot. The count may be 0.
  BeforeRangeLoad,  // Leaves the slots holding references that are fit to be stored as they are.
  BeforeRangeStore,
  AfterRangeStore,
  BatchStep,  // Never inserted: batching puts it in place of another barrier.
};

/// The facts that allow a barrier to be dropped. docs/barriers.md has the argument for each.
struct Elisions {
  enum class Repeats : uint8_t { Stay, KeepFirst, KeepLast };

  /// Its object was allocated since the last safepoint, and has not escaped.
  bool onFreshObject = false;
  /// The reference that it filters, or that was stored, is null.
  bool onNull = false;
  /// Its result is only compared with null.
  bool onNullTest = false;
  /// Of several on one slot, or one filtered object, with no safepoint between them.
  Repeats repeats = Repeats::Stay;
  /// For a field it gets offset 0, so that all fields of an object count as one slot.
  bool coversObject = false;
};

/// A slow path in the runtime, called by `gc.call`. It preserves every register.
struct RuntimeEntry {
  std::string name;
  std::vector<Type> parameterTypes{};
  Type resultType = Type::Void;
  bool isSafepoint = false;
};

/// An object starts with a 64-bit word, which holds its type's tag when it is new. The rest of its
/// header starts as zero.
struct ObjectLayout {
  uint32_t headerSize = 8;  // Fields start here.
  uint32_t alignment = 8;
  uint32_t minimumSize = 16;       // Of a struct. An empty array must be at least as big.
  uint32_t arrayLengthOffset = 8;  // An i32. It may lie in the header, but not on the tag.
  uint32_t arrayDataOffset = 16;
  uint64_t firstStructTag = 32;
  /// The bits of the first word that still hold the tag once the collector has used it.
  uint64_t tagMask = 0xFFFFFFFF;
  /// By element type. The default is the type's number.
  std::array<uint64_t, kTypeCount> arrayTags = [] {
    std::array<uint64_t, kTypeCount> numbers{};
    for (unsigned i = 0; i < kTypeCount; ++i) numbers[i] = i;
    return numbers;
  }();
};

/// Offsets from the thread register.
struct ThreadLayout {
  /// One byte, a StateMask. Without it no barrier has a mask, and no code reads the state.
  std::optional<int32_t> state{};
  /// The same bits, one byte each, 0 or 1, by bit number. For one that is missing, code tests the
  /// state word.
  std::array<std::optional<int32_t>, kStateBitCount> flags{};
  int32_t anchor = 0;  // A FrameAnchor.
  /// The callee-saved register that holds the thread on each target, by hardware number.
  uint8_t x86Register = 15;
  uint8_t aarch64Register = 28;
};

/// The functions that do the work of a run of logging barriers with one check for room, and with
/// the log's cursor as a value.
struct BatchingDescription {
  std::string read;        // () -> cursor
  std::string reserve;     // (cursor) -> cursor with room for `entries`
  std::string append;      // (cursor, object, offset) -> cursor
  std::string commit;      // (cursor)
  std::string appendPair;  // Optional: `append` for an aligned pair of 32-bit slots.
  uint32_t entries = 0;
};

struct BarrierDescription {
  std::string name;  // Also names its body.
  BarrierSite site = BarrierSite::BeforeRefStore;
  StateMask mask = 0;  // The barrier does nothing while none of these is set. 0: it always runs.
  Elisions elisions{};
  std::optional<BatchingDescription> batching{};
  std::string kind{};  // Barriers of one kind are measured together. Empty means its name.
};

/// The value of each `$name` in a model's text, by its name without the `$`.
using ModelConstants = std::map<std::string, int64_t, std::less<>>;

/// Where a description was read from, for error messages.
struct ModelOrigin {
  std::string fileName = "<model>";
  std::map<std::string, uint32_t> lines{};  // By part, such as "barrier 'satb'".
};

/// The defaults describe a thread that is only a FrameAnchor, and no collector.
struct ModelDescription {
  std::string name = "plain";
  RefEncoding refs{RefMode::Wide};
  ObjectLayout objects{};
  ThreadLayout thread{};
  std::vector<RuntimeEntry> entries{};
  std::vector<BarrierDescription> barriers{};
  /// Whether no other state bit is ever set together with `marking`.
  bool marksAlone = false;
  /// An access this close to address 0 is sure to fault, and may stand in for a null check. If it
  /// is not 0, an engine installs a signal handler.
  uint32_t nullGuardSize = 0;
  /// IR text with a function for each barrier and each step of a batch. `@poll()` and
  /// `@allocate(%size: i64) -> ptr` are optional: without them code never polls, and cannot
  /// allocate.
  std::string bodies{};
  /// Numbers for the bodies to use. They also have `$referenceSize`, the bytes of a slot.
  ModelConstants constants{};
  ModelOrigin origin{};
};

}  // namespace weir
