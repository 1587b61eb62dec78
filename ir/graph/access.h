#pragma once

#include <cstdint>

#include "ir/graph/gc_model.h"

namespace weir {

/// One view of the eight opcodes that access a field or an element. Their inputs are the object,
/// then the index, the expected value and the new value, as far as they have them.
struct Access {
  Access(const Module& module, const Function& function, NodeId id) {
    const Node& node = function[id];
    const llvm::ArrayRef<NodeId> inputs = function.inputs(id);
    const bool isElement = isElementAccess(node.op);
    storage = node.storage;
    offset = isElement ? module.model().objects.arrayDataOffset : module[node.field()].offset;
    indexShift = module.model().sizeShiftOf(storage);
    reads = readsMemory(node.op);
    object = inputs[0];
    if (isElement) index = inputs[1];
    if (writesMemory(node.op)) value = inputs.back();
    if (node.op == Op::Cas || node.op == Op::CasElem) expected = inputs[inputs.size() - 2];
  }

  bool writes() const { return value != NodeId::None; }
  bool compares() const { return expected != NodeId::None; }
  bool holdsReference() const { return loadedType(storage) == Type::Ref; }
  BarrierSite objectSite() const {
    return writes() ? BarrierSite::WrittenObject : BarrierSite::ReadObject;
  }
  /// Where the result of an access to a reference is filtered.
  BarrierSite resultSite() const {
    if (compares()) return BarrierSite::RefCas;
    return storage == Type::Weak ? BarrierSite::LoadedWeakRef : BarrierSite::LoadedRef;
  }

  Type storage;
  bool reads;
  unsigned indexShift;
  uint32_t offset;  // Of the field, or of element 0.
  NodeId object;
  NodeId index = NodeId::None;
  NodeId expected = NodeId::None;
  NodeId value = NodeId::None;
};

}  // namespace weir
