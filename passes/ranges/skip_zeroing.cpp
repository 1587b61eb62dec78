// Until some operation takes a new array as an input, nothing has read its elements and no other
// thread can reach it; if a trap comes first, nothing ever will. So if that first use
//
//   - fills with zero, it changes nothing, and goes;
//   - writes every element, the zeroing goes. A `publish` after it does for the elements what the
//     allocation's own does for the header.
//
// The collector is a reader too. It looks at references at any safepoint and in the barrier before
// a store, so an array of them is always zeroed. The bytes of any other array mean nothing to it.
#include "passes/ranges/skip_zeroing.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/builder.h"
#include "ir/graph/range_access.h"
#include "passes/simplify/split_checks.h"

namespace weir {
namespace {

constexpr int kMostNodesBetween = 32;

/// A pinned node's result is not `array`, as that node would have been an earlier use.
bool mayBe(const Function& function, NodeId value, NodeId array) {
  const Node& node = function[value];
  return value == array || (isReference(node.type) && !isPinned(node.op) && node.op != Op::Const);
}

/// The first node in its region that could see the array's elements, or None.
NodeId firstUseOf(const Function& function, NodeId array) {
  NodeId id = function[array].next;
  for (int passed = 0; passed < kMostNodesBetween && id != NodeId::None; ++passed) {
    const Op op = function[id].op;
    if (!readsHeader(op) && !isCheck(op) && llvm::any_of(function.inputs(id), [&](NodeId input) {
          return mayBe(function, input, array);
        })) {
      return id;
    }
    id = function[id].next;
  }
  return NodeId::None;
}

void visit(Function& function, NodeId array) {
  const NodeId use = firstUseOf(function, array);
  const Op op = function[use].op;
  if (!isFillOrCopy(op) || function[use].storage != function[array].storage) return;
  const RangeAccess range(op);
  const llvm::ArrayRef<NodeId> inputs = function.inputs(use);
  if (inputs[range.array] != array) return;
  if (range.copies) {
    if (mayBe(function, inputs[RangeAccess::kSource], array)) return;
  } else if (function[inputs[RangeAccess::kValue]].isConstant(0)) {
    return function.remove(use);
  }
  if (function[array].storage == Type::Ref || !function[inputs[range.start]].isConstant(0) ||
      !isLengthOf(function, inputs[range.extent], array)) {
    return;
  }
  function[array].immediate = Node::kUnzeroed;
  Builder builder(function);
  builder.insertAfter(use);
  builder.emit({.op = Op::Publish});
}

}  // namespace

void skipZeroing(const Module& module, Function& function) {
  for (const NodeId id : function.nodeIds()) {
    if (function[id].op != Op::NewArray || function[id].isUnzeroed()) continue;
    // The checks of a fill must outlive it.
    if (function[firstUseOf(function, id)].isChecked()) splitChecks(module, function);
    visit(function, id);
  }
}

}  // namespace weir
