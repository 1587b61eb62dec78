#include "passes/simplify/known_memory.h"

namespace weir {
namespace {

constexpr size_t kMostUnreadStores = 16;

bool isAllocation(Op op) { return op == Op::New || op == Op::NewArray; }

/// An index as a value, which is None for a constant, plus a constant.
std::pair<NodeId, int64_t> splitIndex(const Function& function, NodeId index) {
  const Node& node = function[index];
  if (node.op == Op::Const) return {NodeId::None, node.immediate};
  if (node.op == Op::Add && function[node.in[1]].op == Op::Const) {
    return {node.in[0], function[node.in[1]].immediate};
  }
  return {index, 0};
}

}  // namespace

void KnownMemory::visit(NodeId id) {
  const Node& node = function_[id];
  if (node.isChecked() || isCheck(node.op) || model_.maySafepoint(node)) {
    unreadStores_.clear();
  }
  if (clobbersMemory(node)) {
    contents_.clear();
    unreadStores_.clear();
  } else if (!accessesSlot(node.op)) {
    if (readsMemory(node.op)) unreadStores_.clear();
  } else {
    const Slot slot{isGlobalAccess(node.op) ? NodeId::None : node.in[0],
                    isElementAccess(node.op) ? node.in[1] : NodeId::None, aliasClassOf(node)};
    writesMemory(node.op) ? visitStore(id, slot) : visitLoad(id, slot);
  }
}

void KnownMemory::visitLoad(NodeId id, Slot slot) {
  if (const Content* known =
          contents_.find([&](const Content& fact) { return fact.slot == slot; })) {
    function_.replace(id, known->value);
    return;
  }
  llvm::erase_if(unreadStores_, [&](const Content& store) { return mayOverlap(store.slot, slot); });
  // The collector may clear a weak field at any safepoint.
  if (function_[id].storage != Type::Weak) contents_.add({slot, id});
}

void KnownMemory::visitStore(NodeId id, Slot slot) {
  const Node& store = function_[id];
  contents_.forget([&](const Content& fact) { return mayOverlap(fact.slot, slot); });
  if (loadedType(store.storage) == store.storage)
    contents_.add({slot, store.in[store.inputCount - 1]});

  if (const auto* dead = std::ranges::find(unreadStores_, slot, &Content::slot);
      dead != unreadStores_.end()) {
    function_.remove(dead->value);
    unreadStores_.erase(dead);
  }
  if (unreadStores_.size() == kMostUnreadStores) unreadStores_.erase(unreadStores_.begin());
  if (!store.isChecked()) unreadStores_.push_back({slot, id});
}

bool KnownMemory::mayOverlap(Slot a, Slot b) const {
  if (a.aliasClass != b.aliasClass) return false;
  if (a.object != b.object) {
    // A new object is none of the other new ones, and none of the parameters.
    const Op first = function_[a.object].op;
    const Op second = function_[b.object].op;
    if (isAllocation(first) && (isAllocation(second) || second == Op::Param)) return false;
    if (isAllocation(second) && first == Op::Param) return false;
  }
  if (a.index == b.index) return true;
  const auto [firstBase, firstOffset] = splitIndex(function_, a.index);
  const auto [secondBase, secondOffset] = splitIndex(function_, b.index);
  return firstBase != secondBase || firstOffset == secondOffset;
}

}  // namespace weir
