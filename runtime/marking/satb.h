// A thread's snapshot-at-the-beginning buffer: the references it overwrote while marking. Nearly
// all are marked already, so the thread filters its buffer in place and keeps using it, and only
// the rest go to the marker.
#pragma once

#include <cstddef>

#include "runtime/heap/heap.h"
#include "runtime/marking/marker.h"
#include "runtime/threads/thread_state.h"

namespace weir::runtime {

/// Empties the buffer, and lets it fill to `entries`, which is from 1 to kSatbCapacity.
void resetSatb(ThreadState& thread, const Heap& heap, size_t entries);

/// The entries that the buffer takes before it must be flushed.
size_t satbLimit(const ThreadState& thread, const Heap& heap);

/// The references in the buffer, some of which may be null.
std::vector<Address> satbEntries(const ThreadState& thread, const Heap& heap);

/// Empties the buffer into the marker, with ThreadState::unmarked. Returns whether it got anything.
bool flushSatb(ThreadState& thread, const Heap& heap, Marker& marker);

}  // namespace weir::runtime
