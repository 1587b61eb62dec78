#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "ir/graph/function.h"

namespace weir {

/// The operands of a `switch` or a `jump_table`. Cases and probabilities are constant operands, so
/// cloning needs no side table.
///
/// A switch has the value, then an operand for each case; its edges are those of the cases and then
/// the default one. A jump table has the index, which must be below the number of its edges. If
/// probabilities are stated, an f64 for each edge follows.
struct Multiway {
  Multiway(const Function& function, NodeId id)
      : Multiway(function, id, function[function[id].control].successors.size()) {}
  Multiway(const Function& function, NodeId id, size_t edges) {
    const llvm::ArrayRef<NodeId> inputs = function.inputs(id);
    value = inputs.front();
    probabilities = inputs.take_back(function[id].hasStatedProbability() ? edges : 0);
    cases = inputs.drop_front().drop_back(probabilities.size());
  }

  NodeId value;
  llvm::ArrayRef<NodeId> cases;
  llvm::ArrayRef<NodeId> probabilities;
};

}  // namespace weir
