#include "ir/graph/value_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace weir {

void ValueTable::reset(size_t expected) {
  constexpr size_t kMinimumSize = 64;
  entries_.assign(std::max(kMinimumSize, std::bit_ceil(expected * 2)), Entry{});
  count_ = 0;
}

void ValueTable::grow() {
  const std::vector<Entry> old = std::exchange(entries_, {});
  reset(old.size());
  const size_t mask = entries_.size() - 1;
  for (const Entry& entry : old) {
    if (entry.node == NodeId::None) continue;
    size_t at = entry.hash & mask;
    while (entries_[at].node != NodeId::None) at = (at + 1) & mask;
    entries_[at] = entry;
    ++count_;
  }
}

}  // namespace weir
