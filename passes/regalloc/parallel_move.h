#pragma once

#include <vector>

#include "passes/regalloc/liveness.h"

namespace weir::regalloc {

/// Orders moves that are meant to happen at once, in linear time. No two have one destination.
class ParallelMove {
 public:
  explicit ParallelMove(size_t valueCount) : valueCount_(valueCount) {}

  void add(Location from, Location to) {
    if (from != to) pending_.push_back({from, to});
  }

  /// Appends the moves to `out` and starts afresh. Cycles are broken through `scratch`.
  void flush(std::vector<Move>& out, Register scratch);

 private:
  struct Traffic {
    uint32_t readers = 0;
    uint32_t writer = 0;  // In pending_, from 1.
  };

  Traffic& trafficAt(Location location) {
    return traffic_[location.isRegister() ? indexOf(location.reg)
                                          : backend::kRegisterCount + indexOf(location.home)];
  }
  void drain(std::vector<Move>& out, Location to, Location saved, Register scratch);

  size_t valueCount_;
  llvm::SmallVector<Move, 16> pending_;
  std::vector<Traffic> traffic_;
};

}  // namespace weir::regalloc
