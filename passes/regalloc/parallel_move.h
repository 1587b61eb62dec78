#pragma once

#include <vector>

#include "passes/regalloc/shared_slots.h"

namespace weir::regalloc {

/// Orders moves that are meant to happen at once, in linear time. No two have one destination.
class ParallelMove {
 public:
  ParallelMove(size_t valueCount, const SharedSlots& slots)
      : valueCount_(valueCount), slots_(slots) {}

  void add(Location from, Location to) {
    if (placeOf(from) != placeOf(to)) pending_.push_back({from, to});
  }

  /// Appends the moves to `out` and starts afresh. Cycles are broken through `scratch`.
  void flush(std::vector<Move>& out, Register scratch);

 private:
  struct Traffic {
    uint32_t readers = 0;
    uint32_t writer = 0;  // In pending_, from 1.
  };

  size_t placeOf(Location location) const {
    return location.isRegister() ? indexOf(location.reg)
                                 : backend::kRegisterCount + indexOf(slots_.ownerOf(location.home));
  }
  Traffic& trafficAt(Location location) { return traffic_[placeOf(location)]; }
  void drain(std::vector<Move>& out, Location to, Location saved, Register scratch);

  size_t valueCount_;
  const SharedSlots& slots_;
  llvm::SmallVector<Move, 16> pending_;
  std::vector<Traffic> traffic_;
};

}  // namespace weir::regalloc
