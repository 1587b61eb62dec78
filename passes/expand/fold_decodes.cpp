#include "passes/expand/fold_decodes.h"

#include "ir/branchless.h"
#include "ir/graph/op_set.h"

namespace weir {

void foldDecodes(Builder& builder) {
  static constexpr OpSet kUsers{Op::CheckNull, Op::Cmp, Op::Encode, Op::Same};
  Function& function = builder.function();
  for (const NodeId id : function.nodeIds()) {
    const Op op = function[id].op;
    const Node& first = function[choose(kUsers.contains(op), function[id].in[0], NodeId::None)];
    if (first.op != Op::Decode) continue;
    const Node& second = function[function[id].in[1]];
    if (op == Op::CheckNull) {
      function[id].in[0] = first.in[0];
    } else if (op != Op::Same) {
      if (const NodeId folded = builder.refold(id); folded != id) function.replace(id, folded);
    } else if (second.op == Op::Decode || second.op == Op::Const) {
      const NodeId left = first.in[0];
      const NodeId right = builder.unary(Op::Encode, Type::Narrow, function[id].in[1]);
      function[id].in = {left, right};
    }
  }
}

}  // namespace weir
