#pragma once

#include <array>
#include <cstdint>

#include "ir/analysis/cfg.h"
#include "ir/graph/gc_model.h"

namespace weir::check {

/// A set of values of the state word: bit s stands for the word s.
using StateSet = uint32_t;
static_assert(kAllStateBits < 32);
inline constexpr StateSet kAnyState = ~StateSet{0};

/// The words that have some bit of `mask`.
constexpr StateSet statesWith(StateMask mask) {
  StateSet states = 0;
  for (unsigned word = 0; word <= kAllStateBits; ++word) {
    if ((word & mask) != 0) states |= StateSet{1} << word;
  }
  return states;
}

inline StateSet statesThatRun(const Barrier& barrier) {
  return barrier.mask == 0 ? kAnyState : statesWith(barrier.mask);
}

/// The states that a thread can be in at each point, given the tests since its last safepoint. The
/// set is empty in code that cannot be reached.
class KnownStates {
 public:
  KnownStates(const GcModel& model, const Function& function, const Cfg& cfg);

  StateSet before(NodeId pinned) const { return before_[pinned]; }
  /// `edge` names a region and one of its successors.
  StateSet on(Edge edge) const { return leaving_[edge.region][sideOf(edge.index)]; }

 private:
  /// Only a branch tells its edges apart, so a switch's later edges share the second's set.
  static size_t sideOf(size_t successor) { return successor == 0 ? 0 : 1; }

  IdVector<NodeId, StateSet> before_;
  IdVector<RegionId, std::array<StateSet, 2>> leaving_;
};

}  // namespace weir::check
