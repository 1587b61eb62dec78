// A driver decides when the collector does what. This base runs only full collections, when the
// heap is full; the drivers derived from it add a concurrent cycle, a held phase, or stress.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include <absl/status/status.h>

#include "runtime/common/use.h"
#include "runtime/concurrent/cycle.h"
#include "runtime/context/context.h"

namespace weir::runtime {

class Driver {
 public:
  explicit Driver(Context& context) : context_(context), cycle_(context) {}
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  Context& context() const { return context_; }

  void attach(ThreadState& thread);
  void detach(ThreadState& thread);

  // The slow paths of preset_abi.h.
  void poll(ThreadState& thread);
  Address allocate(ThreadState& thread, size_t size);
  void flushSatb(ThreadState& thread);
  Address evacuate(ThreadState& thread, Address object);
  Address heal(ThreadState& thread, Address value, Address object, uint64_t offset);
  Address loadWeak(ThreadState& thread, Address object);
  void logRange(ThreadState& thread, Address firstSlot, size_t count);
  void healRange(ThreadState& thread, Address firstSlot, size_t count);
  void resolveRange(ThreadState& thread, Address firstSlot, size_t count);

  // What Runtime and Mutator offer under the same names.
  void collectFully();
  virtual void collectConcurrently() { collectFully(); }
  virtual absl::Status holdPhase(HeldPhase phase);
  virtual void interfere(ThreadState& /*thread*/) {}
  virtual void chargeForFrames(size_t /*frames*/) {}
  virtual bool check(ThreadState& /*thread*/, Use /*use*/, Address /*object*/, size_t /*offset*/,
                     size_t /*size*/) {
    return true;
  }

 protected:
  /// Stops the world while it lives. Its creator holds the collector's lock.
  class Pause {
   public:
    Pause(Context& context, PauseKind kind);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Context& context_;
    PauseKind kind_;
    Clock::time_point start_ = Clock::now();
  };

  /// The right to pause the world and to step the cycle. Waiting for it is a safepoint.
  virtual std::unique_lock<std::mutex> lockCollector();
  std::unique_lock<std::mutex> tryLockCollector() { return {collectorMutex_, std::try_to_lock}; }

  /// A full collection, in a pause, on behalf of an allocation of `size` bytes or of none.
  virtual void runFullCollection(size_t size);

  virtual void onAttach(ThreadState& /*thread*/) {}
  /// At a safepoint: a taken poll, where `size` is 0, or before a slow allocation.
  virtual void onSafepoint(ThreadState& /*thread*/, size_t /*size*/) {}
  /// In a leaf call, after a mutator has given the marker work.
  virtual void onObjectsLogged() {}
  /// How many bytes the thread's next allocation buffer should hold.
  virtual size_t nextBufferSize(const ThreadState& thread);
  /// How many entries its SATB buffer should take next, after `entries`.
  virtual size_t nextSatbLimit(size_t entries);

  Context& context_;
  Cycle cycle_;

 private:
  Address tryAllocate(ThreadState& thread, size_t size);
  void keepAlive(ThreadState& thread, Address unmarked);

  std::mutex collectorMutex_;
};

}  // namespace weir::runtime
