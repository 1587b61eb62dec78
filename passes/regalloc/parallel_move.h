#pragma once

#include "passes/regalloc/shared_slots.h"

namespace weir::regalloc {

/// Orders moves that are meant to happen at once, in linear time. No two have one destination.
class ParallelMove {
 public:
  ParallelMove(size_t valueCount, const SharedSlots& slots)
      : valueCount_(valueCount), slots_(slots) {}

  void add(Location from, Location to) {
    pending_.pushIf(placeOf(from) != placeOf(to), {from, to});
  }

  /// Appends the moves to `out` and starts afresh. Cycles are broken through `scratch`.
  void flush(PlainVector<Move>& out, Register scratch);

 private:
  struct Traffic {
    uint32_t readers = 0;
    uint32_t writer = 0;  // In pending_, from 1.
  };

  size_t placeOf(Location location) const {
    static_assert(indexOf(Register::None) == backend::kRegisterCount &&
                  indexOf(ValueId::None) == 0);
    return size_t{indexOf(location.reg)} + indexOf(slots_.ownerOf(location.home));
  }
  Traffic& trafficAt(Location location) { return traffic_[placeOf(location)]; }
  void drain(PlainVector<Move>& out, Location to, Location saved, Register scratch);

  size_t valueCount_;
  const SharedSlots& slots_;
  PlainVector<Move, 256> pending_;
  PlainVector<Traffic> traffic_;
};

}  // namespace weir::regalloc
