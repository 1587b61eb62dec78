// Checks the heap while the world is stopped, trusting none of the collector's own tables: it walks
// the regions to learn where objects start, then traces from the roots on its own.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "runtime/concurrent/cycle.h"
#include "runtime/context/context.h"

namespace weir::runtime {

class HeapVerifier {
 public:
  HeapVerifier(Context& context, const Cycle& cycle)
      : context_(context), heap_(context.heap), cycle_(cycle) {}

  /// Checks that every reachable reference leads to an object that may be used in this phase, and
  /// that no poisoned copy was written. Every buffer must be retired.
  absl::Status verify();

  /// Remembers what the last verify() found strongly reachable.
  void takeSnapshot();
  /// Checks that the snapshot is marked, and all that the last verify() found strongly reachable.
  absl::Status verifyMarks() const;

  /// The objects that the last verify() walked, as a measure of its cost.
  size_t objectsWalked() const { return objectsWalked_; }

 private:
  enum class Word : uint8_t { Interior, Start, Reached };

  absl::Status walk(const Region& region);
  absl::Status reach(Address holder, Address slot, Address object);
  absl::Status traceReached(size_t first);
  Word* wordAt(Address address);

  Context& context_;
  Heap& heap_;
  const Cycle& cycle_;
  std::vector<std::vector<Word>> words_;  // By region index, up to the region's top.
  std::vector<uint32_t> walked_;
  std::vector<Address> reached_;  // The strongly reachable objects come first.
  size_t stronglyReached_ = 0;
  std::vector<Address> snapshot_;
  size_t objectsWalked_ = 0;
};

/// Fills a forwarded object with poison, apart from its header and an array's length.
void poisonOriginal(const Heap& heap, Address object);

/// Whether poisonOriginal has run on the object with this header.
constexpr bool isPoisoned(uint64_t header) {
  return isForwarded(header) && (header & kSettledBit) != 0;
}

}  // namespace weir::runtime
