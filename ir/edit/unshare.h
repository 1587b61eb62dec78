#pragma once

#include <utility>

#include "ir/graph/function.h"

namespace weir {

/// Gives each use of a pure node a node of its own. The first use keeps the original.
class Unsharer {
 public:
  explicit Unsharer(Function& function) : function_(function), isUsed_(function.nodeCount()) {}

  /// The input must be older than this object.
  void unshare(NodeId user, size_t index) {
    const NodeId input = function_.inputs(user)[index];
    if (!std::exchange(isUsed_[input], true)) return;
    const NodeId copy = function_.addNode(function_[input]);
    function_.inputs(user)[index] = copy;
  }

 private:
  Function& function_;
  IdVector<NodeId, bool> isUsed_;
};

}  // namespace weir
