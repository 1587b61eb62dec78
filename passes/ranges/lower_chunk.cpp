#include "passes/ranges/lower_chunk.h"

#include "ir/graph/range_access.h"
#include "passes/barriers/object_size.h"

namespace weir {

void lowerChunk(const GcModel& model, Builder& builder, NodeId chunk) {
  const Node node = builder.function()[chunk];
  const RangeAccess range(node.op);
  const llvm::SmallVector<NodeId, 5> inputs(builder.function().inputs(chunk));
  const bool isEncoded = node.storage == Type::Ref;
  const Type storage = isEncoded ? Type::Narrow : node.storage;
  const auto widened = [&](size_t at) { return builder.unary(Op::Zext, Type::I64, inputs[at]); };
  if (range.copies) {
    const auto offset = [&](size_t at) {
      return buildElementOffset(model, builder, node.storage, inputs[at]);
    };
    builder.emit({.op = Op::CopyRaw, .storage = storage},
                 {inputs[RangeAccess::kSource], offset(RangeAccess::kSourceStart),
                  inputs[range.array], offset(range.start), widened(range.extent)});
    return;
  }
  NodeId value = inputs[RangeAccess::kValue];
  if (isEncoded) value = builder.unary(Op::Encode, Type::Narrow, value);
  const NodeId count = widened(range.extent);
  builder.fillRaw(storage, inputs[range.array], model.objects.arrayDataOffset, value, count,
                  widened(range.start), model.sizeShiftOf(node.storage));
}

}  // namespace weir
