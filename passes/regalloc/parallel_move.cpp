#include "passes/regalloc/parallel_move.h"

namespace weir::regalloc {

void ParallelMove::flush(PlainVector<Move>& out, Register scratch) {
  if (pending_.size() <= 1) {
    if (!pending_.empty()) out.push_back(pending_.pop());
    return;
  }
  traffic_.resize(backend::kRegisterCount + valueCount_);
  uint32_t position = 0;
  for (const Move& move : pending_) {
    ++trafficAt(move.from).readers;
    trafficAt(move.to).writer = ++position;
  }
  for (const Move& move : pending_) drain(out, move.to, {}, scratch);
  // Only cycles are left, and each of their locations has one reader.
  for (const Move& move : pending_) {
    if (trafficAt(move.to).writer == 0) continue;
    out.push_back({move.to, Location::in(scratch)});
    trafficAt(move.to).readers = 0;
    drain(out, move.to, move.to, scratch);
  }
  pending_.clear();
}

/// Writes `to` if nothing still reads it, then the location that this frees, and so on.
void ParallelMove::drain(PlainVector<Move>& out, Location to, Location saved, Register scratch) {
  while (trafficAt(to).writer != 0 && trafficAt(to).readers == 0) {
    // The move names the value that is written, which need not be the one that had the slot.
    const Move move = pending_[std::exchange(trafficAt(to).writer, 0) - 1];
    if (placeOf(move.from) == placeOf(saved)) {
      out.push_back({Location::in(scratch), move.to});
      return;
    }
    out.push_back(move);
    --trafficAt(move.from).readers;
    to = move.from;
  }
}

}  // namespace weir::regalloc
