#pragma once

#include "ir/graph/gc_model.h"
#include "passes/common/forward_facts.h"

namespace weir {

/// Whether the opcode accesses one slot that has an alias class.
constexpr bool accessesSlot(Op op) { return isAccess(op) || isGlobalAccess(op); }

/// Two accesses can touch one slot only if they have the same class: a field, a global, or an
/// element type.
inline uint32_t aliasClassOf(const Node& access) {
  if (isElementAccess(access.op)) return static_cast<uint32_t>(access.storage);
  return kTypeCount + (isGlobalAccess(access.op) ? (2 * indexOf(access.symbol())) + 1
                                                 : 2 * indexOf(access.field()));
}

/// Whether memory may change at `node`, or is synchronised there, other than by a plain store. An
/// explicit poll counts, so that a loop which waits on a field sees it change.
inline bool clobbersMemory(const Node& node) {
  return node.op == Op::Safepoint || (writesMemory(node.op) && node.op != Op::Store &&
                                      node.op != Op::StoreElem && node.op != Op::StoreGlobal);
}

/// Load forwarding and dead stores, along a walk in reverse postorder. It is for functions that
/// have no barriers yet, where a loaded reference stands for its object whatever the collector
/// does.
class KnownMemory {
 public:
  KnownMemory(const GcModel& model, Function& function, const RegionOrder& order)
      : model_(model), function_(function), contents_(function, order) {}

  void enter(RegionId region) {
    contents_.enter(region);
    unreadStores_.clear();
  }
  void leave(RegionId region) { contents_.leave(region); }
  /// May replace a load, or remove an earlier store. The node's inputs are value-numbered.
  void visit(NodeId id);

 private:
  struct Slot {
    NodeId object;
    NodeId index;
    uint32_t aliasClass;
    bool operator==(const Slot&) const = default;
  };
  struct Content {
    Slot slot;
    NodeId value;  // In unreadStores_, the store.
    bool operator==(const Content&) const = default;
  };

  void visitLoad(NodeId id, Slot slot);
  void visitStore(NodeId id, Slot slot);
  bool mayOverlap(Slot a, Slot b) const;

  const GcModel& model_;
  Function& function_;
  ForwardFacts<Content> contents_;
  llvm::SmallVector<Content, 16> unreadStores_;  // With nothing since that could observe them.
};

}  // namespace weir
