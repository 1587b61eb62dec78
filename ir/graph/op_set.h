#pragma once

#include <array>
#include <initializer_list>

#include "weir/opcodes.h"

namespace weir {

/// Tells in one step what a chain of comparisons would, whose branches a sweep cannot predict.
class OpSet {
 public:
  constexpr OpSet(std::initializer_list<Op> ops) {
    for (const Op op : ops) members_[static_cast<size_t>(op)] = true;
  }
  template <typename Predicate>
  static constexpr OpSet where(Predicate isMember) {
    OpSet set{};
    for (size_t i = 0; i < kOpTable.size(); ++i) set.members_[i] = isMember(static_cast<Op>(i));
    return set;
  }

  constexpr bool contains(Op op) const { return members_[static_cast<size_t>(op)]; }

 private:
  std::array<bool, kOpTable.size()> members_{};
};

}  // namespace weir
