// The interpreter's fills and copies. They go one element at a time, so a function that has no
// barriers yet gets those for single slots, and judges the ones for ranges.
#include "interp/interpreter.h"
#include "ir/graph/range_access.h"

namespace weir::interp {

void Interpreter::requireRange(const Node& node, int64_t array, int64_t start, int64_t count) {
  const int64_t length = lengthOf(node, array);
  require(start >= 0 && count >= 0 && start + count <= length, node, TrapKind::Bounds);
}

void Interpreter::writeElements(NodeId id, const Node& node) {
  const RangeAccess range(node.op);
  // A poll may move the arrays and the value, so each use asks again.
  const auto input = [&](size_t at) { return valueOf(running().function.inputs(id)[at]); };
  const int64_t start = input(range.start);
  const int64_t sourceStart = input(RangeAccess::kSourceStart);
  const int64_t count = input(range.extent) - (node.op == Op::Fill ? start : 0);
  require(input(range.array) != 0, node, TrapKind::Null);
  if (range.copies) requireRange(node, input(RangeAccess::kSource), sourceStart, count);
  requireRange(node, input(range.array), start, count);

  const unsigned shift = model_.sizeShiftOf(node.storage);
  const auto access = [&](Op op, size_t array, int64_t index, int64_t value) {
    return performWithBarriers({.op = op,
                                .storage = node.storage,
                                .sizeShift = shift,
                                .isObject = true,
                                .base = input(array),
                                .offset = model_.objects.arrayDataOffset + (index << shift),
                                .value = value});
  };
  for (int64_t done = 0; done < count; ++done) {
    const int64_t i = start > sourceStart ? count - 1 - done : done;
    access(Op::StoreElem, range.array, start + i,
           range.copies ? access(Op::LoadElem, RangeAccess::kSource, sourceStart + i, 0)
                        : input(RangeAccess::kValue));
    countStep();
    if (running().lacksPolls() && !isChunk(node.op)) poll();
  }
}

void Interpreter::fillRaw(NodeId id, const Node& node) {
  const Values inputs = inputValues(id);
  Operation store = rawOperation(id, node);
  for (int64_t done = 0; done < inputs[2]; ++done) {
    perform(store);
    store.offset += int64_t{1} << store.sizeShift;
  }
}

void Interpreter::copyRaw(NodeId id, const Node& node) {
  const Function& function = running().function;
  const Values inputs = inputValues(id);
  const unsigned shift = model_.rawSizeShiftOf(node.storage);
  const auto access = [&](Op op, size_t base, int64_t index, int64_t value) {
    return perform({.op = op,
                    .storage = node.storage,
                    .sizeShift = shift,
                    .isObject = function[function.inputs(id)[base]].type == Type::Ref,
                    .base = inputs[base],
                    .offset = inputs[base + 1] + (index << shift),
                    .value = value});
  };
  const int64_t count = inputs[4];
  const bool isBackward = inputs[2] + inputs[3] > inputs[0] + inputs[1];
  for (int64_t done = 0; done < count; ++done) {
    const int64_t i = isBackward ? count - 1 - done : done;
    access(Op::StoreRaw, 2, i, access(Op::LoadRaw, 0, i, 0));
  }
}

}  // namespace weir::interp
