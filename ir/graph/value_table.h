#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph/node.h"

namespace weir {

/// Finds a node that computes the same as another: global value numbering.
///
/// A lookup compares the nodes as they are now, so an entry whose node has since changed can only
/// miss. Editing the graph therefore never has to update the table.
class ValueTable {
 public:
  /// The entry for `key`: an equal node, or None for the caller to fill in at once.
  /// The key has no more inputs than fit inline.
  NodeId& entryFor(const Node& key, const NodeArray& nodes) {
    if (count_ * 2 >= entries_.size()) grow();
    const uint32_t hash = hashOf(key);
    const size_t mask = entries_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      Entry& entry = entries_[at];
      if (entry.node == NodeId::None) {
        entry.hash = hash;
        ++count_;
        return entry.node;
      }
      if (entry.hash == hash && equal(nodes[entry.node], key)) return entry.node;
    }
  }

  /// Empties the table, with room for about `expected` nodes.
  void reset(size_t expected);

 private:
  struct Entry {
    NodeId node = NodeId::None;
    uint32_t hash = 0;
  };

  // The first two inputs enter as a sum, so that commuted operands hash alike.
  static uint32_t hashOf(const Node& node) {
    constexpr uint64_t kMix = 0x9E3779B97F4A7C15;
    const uint64_t first = indexOf(node.in[0]);
    const uint64_t second = indexOf(node.in[1]);
    const uint64_t shape = static_cast<uint64_t>(node.op) |
                           (static_cast<uint64_t>(node.type) << 8) |
                           (uint64_t{node.variant} << 16) | (uint64_t{indexOf(node.in[2])} << 24);
    uint64_t hash = ((first * first) + (second * second) + (shape << 20)) * kMix;
    hash = (hash ^ (hash >> 32) ^ static_cast<uint64_t>(node.immediate)) * kMix;
    return static_cast<uint32_t>(((hash ^ (hash >> 32)) * kMix) >> 32);
  }

  static bool equal(const Node& a, const Node& b) {
    if (a.op != b.op || a.type != b.type || a.variant != b.variant || a.immediate != b.immediate) {
      return false;
    }
    return (a.in[0] == b.in[0] && a.in[1] == b.in[1] && a.in[2] == b.in[2]) ||
           (isCommutative(a.op) && a.in[0] == b.in[1] && a.in[1] == b.in[0]);
  }

  void grow();

  std::vector<Entry> entries_;
  size_t count_ = 0;
};

}  // namespace weir
