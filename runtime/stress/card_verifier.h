// Checks the card marks of mutators by comparing the heap with a copy of its slots. A slot that has
// come to hold another object since the last pause needs a dirty card. Objects made since then need
// none: the collector cleans cards only in a pause, and scans all that is allocated after it.
#pragma once

#include <vector>

#include <absl/status/status.h>

#include "runtime/heap/heap.h"

namespace weir::runtime {

/// Both calls need a pause, with every buffer retired.
class CardVerifier {
 public:
  explicit CardVerifier(const Heap& heap) : heap_(heap) {}

  /// Call once the collector has done its work in the pause.
  void takeSnapshot();
  /// Call before the collector does any.
  absl::Status verify() const;

 private:
  struct Entry {
    Address object;
    Address slot;
    Address value;
  };

  const Heap& heap_;
  std::vector<Entry> snapshot_;
};

}  // namespace weir::runtime
