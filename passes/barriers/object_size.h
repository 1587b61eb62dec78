#pragma once

#include "ir/graph/builder.h"
#include "ir/graph/gc_model.h"
#include "passes/barriers/element_index.h"

namespace weir {

/// The distance in bytes, as an i64, from an array to its element `index`.
inline NodeId buildElementOffset(const GcModel& model, Builder& builder, Type element,
                                 NodeId index) {
  const NodeId wide = widenIndex(builder, index);
  return builder.binary(Op::Add, builder.binary(Op::Shl, wide, model.sizeShiftOf(element)),
                        model.objects.arrayDataOffset);
}

/// The size in bytes, as an i64, of the object that `node` makes. `length` is None for a struct.
inline NodeId buildObjectSize(const Module& module, Builder& builder, const Node& node,
                              NodeId length) {
  if (length == NodeId::None) return builder.constant(Type::I64, module[node.structId()].size);
  const int64_t alignment = module.model().objects.alignment;
  const NodeId end = buildElementOffset(module.model(), builder, node.storage, length);
  return builder.binary(Op::And, builder.binary(Op::Add, end, alignment - 1), -alignment);
}

}  // namespace weir
