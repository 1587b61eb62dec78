#include "passes/expand/fold_decodes.h"

namespace weir {

void foldDecodes(Builder& builder) {
  Function& function = builder.function();
  for (const NodeId id : function.nodeIds()) {
    const Op op = function[id].op;
    if (op != Op::CheckNull && op != Op::Cmp && op != Op::Encode && op != Op::Same) continue;
    const Node& first = function[function[id].in[0]];
    const Node& second = function[function[id].in[1]];
    if (first.op != Op::Decode) continue;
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
