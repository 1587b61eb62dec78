// Copying one object out of the collection set. Any number of threads may try at once: each makes a
// copy of its own, and the one whose compare-and-swap forwards the header wins. Barriers keep every
// write away from the original, so all the copies are alike. A thread with no room for a copy pins
// the object with the same compare-and-swap, so evacuation never fails and never needs a safepoint.
#pragma once

#include "runtime/heap/heap.h"

namespace weir::runtime {

struct Evacuated {
  Address object;  // Where it lives from now on.
  bool copied;     // Whether this call put it there.
};

Evacuated evacuate(Heap& heap, Buffer& buffer, Address object);

}  // namespace weir::runtime
