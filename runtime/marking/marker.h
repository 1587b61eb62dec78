// Parallel tracing, for concurrent cycles and full collections alike.
//
// A worker pushes each unmarked reference that it finds, and marks the object only when it pops it,
// a few steps after a prefetch. So the header and the fields cost one overlapped cache miss.
// Marking and scanning are idempotent, so two workers that race for an object need no winner.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <limits>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/heap/heap.h"
#include "runtime/threads/worker_pool.h"

namespace weir::runtime {

class Marker {
 public:
  struct Settings {
    unsigned workers = 1;
    /// Stop after each worker has taken this many objects or array slices.
    size_t budget = std::numeric_limits<size_t>::max();
    /// Stop once this is not zero.
    const std::atomic<unsigned>* cancel = nullptr;
    /// Objects may be forwarded: trace their copies, and heal the slots. Needs a stopped world.
    bool heal = false;
  };

  Marker(Heap& heap, WorkerPool& workers) : heap_(heap), workers_(workers) {}

  /// Adds objects to mark, from any thread at any time.
  void add(std::span<const Address> objects);

  /// Returns whether nothing was left to do.
  bool drain(const Settings& settings);

  /// Once marking is over, nulls the weak slots whose objects are unmarked. Returns how many.
  size_t clearWeakReferences();

  /// Forgets an unfinished marking.
  void reset();

 private:
  /// An object, or a slice of a reference array: its first slot, with its length in the top bits.
  using Task = uint64_t;
  class Tracer;

  void work(const Settings& settings);
  bool acquire(Tracer& tracer, unsigned workers);
  std::vector<Address> takeAdded();
  void share(std::vector<Task> tasks);

  Heap& heap_;
  WorkerPool& workers_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Address> added_;
  std::vector<std::vector<Task>> shared_;
  std::vector<std::vector<Address>> weakSlots_;
  std::atomic<bool> hasAdded_ = false;
  std::atomic<unsigned> idle_ = 0;
  bool over_ = false;
};

}  // namespace weir::runtime
