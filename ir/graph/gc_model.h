// A GC model is data. The passes know only sites, masks and bodies, never a collector by name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/gc/ref_encoding.h"
#include "ir/gc/state.h"
#include "ir/graph/module.h"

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

/// The steps, as indexes of barriers, that do the work of a run of logging barriers with one check
/// for room and with the log's cursor as a value.
struct Batching {
  uint32_t read;     // () -> cursor
  uint32_t reserve;  // (cursor) -> cursor with room for `entries`; the cursor has been committed
  uint32_t append;   // (cursor, object, offset) -> cursor
  uint32_t commit;   // (cursor)
  uint32_t entries;
};

struct Barrier {
  std::string name;
  std::string kind;  // Barriers of one kind only work together, and are measured together.
  BarrierSite site;
  StateMask mask;  // The barrier does nothing while none of these is set. 0: it always runs.
  FunctionId body{};
  Elisions elisions{};
  std::optional<Batching> batching{};
  /// For an append: the same for the two slots of an aligned pair, given the first.
  std::optional<FunctionId> pairBody{};
};

/// A slow path in the runtime, called by `gc.call`. It preserves every register.
struct RuntimeEntry {
  std::string name;
  std::vector<Type> parameterTypes;
  Type resultType;
  bool isSafepoint;
};

/// An object starts with a 64-bit header, which holds its type's tag when it is new.
struct ObjectLayout {
  uint32_t headerSize;
  uint32_t alignment;
  uint32_t minimumSize;
  uint32_t arrayLengthOffset;
  uint32_t arrayDataOffset;
  uint32_t firstStructTag;
  uint64_t tagMask;  // The header bits that still hold the tag once the collector has used it.
  std::array<uint32_t, kTypeCount> arrayTags;  // By element type.
};

/// Offsets from the thread register.
struct ThreadLayout {
  int32_t state;                              // One byte.
  std::array<int32_t, kStateBitCount> flags;  // One byte each, 0 or 1, by bit number.
  int32_t anchor;                             // A FrameAnchor.
};

struct GcModel {
  GcModel() = default;
  GcModel(const GcModel&) = delete;  // Its bodies point back at it.
  GcModel& operator=(const GcModel&) = delete;
  ~GcModel() = default;

  std::string name;
  RefEncoding refs;
  ObjectLayout objects{};
  ThreadLayout thread{};
  std::vector<RuntimeEntry> entries;
  std::vector<Barrier> barriers;
  /// Whether no other state bit is ever set together with `marking`.
  bool marksAlone = false;
  /// An access this close to address 0 is sure to fault, and may stand in for a null check. If it
  /// is not 0, an engine installs a signal handler.
  uint32_t nullGuardSize = 0;

  /// The barriers, the poll and the allocator, written once as IR in lowered forms.
  Module bodies{*this};
  FunctionId poll{};      // ()
  FunctionId allocate{};  // (size: i64) -> ptr to uninitialised memory

  unsigned sizeShiftOf(Type storage) const { return sizeShift(storage, refs.sizeShift()); }
  /// Raw memory holds a `ref` uncompressed.
  unsigned rawSizeShiftOf(Type storage) const {
    return storage == Type::Ref ? 3 : sizeShiftOf(storage);
  }
  uint32_t arrayTag(Type element) const { return objects.arrayTags[static_cast<size_t>(element)]; }
  const Barrier& barrierOf(const Node& node) const { return barriers[node.immediate]; }
  const RuntimeEntry& entryOf(const Node& node) const { return entries[node.immediate]; }

  /// Whether the thread's GC state may change, and objects move, while `node` runs.
  bool maySafepoint(const Node& node) const {
    if (node.op == Op::GcCall) return entryOf(node).isSafepoint;
    return hasEffect(node.op, OpInfo::kSafepoint) && !node.isLeafCall();
  }

  /// Whether `node` must run even if nothing uses its result.
  bool isRequired(const Node& node) const {
    if (node.op == Op::Barrier) {
      return node.type == Type::Void || barrierOf(node).site == BarrierSite::RefCas;
    }
    return hasEffect(node.op, OpInfo::kRequired) || node.isChecked();
  }
};

}  // namespace weir
