// A GC model is data. The passes know only sites, masks and bodies, never a collector by name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph/module.h"
#include "weir/model_description.h"

namespace weir {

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
  std::optional<FunctionId> poll;      // ()
  std::optional<FunctionId> allocate;  // (size: i64) -> ptr to uninitialised memory

  unsigned sizeShiftOf(Type storage) const { return sizeShift(storage, refs.sizeShift()); }
  /// Raw memory holds a `ref` uncompressed.
  unsigned rawSizeShiftOf(Type storage) const {
    return storage == Type::Ref ? 3 : sizeShiftOf(storage);
  }
  uint64_t arrayTag(Type element) const { return objects.arrayTags[static_cast<size_t>(element)]; }
  /// Whether the thread has a separate byte for each bit of `mask`.
  bool hasFlags(StateMask mask) const {
    for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
      if ((mask & (1U << bit)) != 0 && !thread.flags[bit]) return false;
    }
    return true;
  }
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
