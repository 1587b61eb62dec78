// The attached mutators, their roots, and safepoints.
//
// To stop the world, a thread raises every poll flag and waits until no mutator of another thread
// is running. It then holds the registry's lock until it resumes them, so a thread that attaches or
// unparks meanwhile waits, and sees the new state. Resuming marks the waiting threads as running on
// their behalf, so each gets to its next poll however soon the next pause comes.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/threads/thread_state.h"

namespace weir::runtime {

class ThreadRegistry {
 public:
  using HandleSlot = std::list<Address>::iterator;
  using SourceSlot = std::list<RootSource>::iterator;

  /// While it lives, pauses go ahead without the calling thread, which must leave the heap alone.
  class Parked {
   public:
    explicit Parked(ThreadRegistry& registry);
    Parked(const Parked&) = delete;
    Parked& operator=(const Parked&) = delete;
    ~Parked();

   private:
    ThreadRegistry& registry_;
    std::vector<ThreadState*> parked_;
  };

  void attach(ThreadState& thread);
  void detach(ThreadState& thread);

  /// Waits out a pause, if one has been requested.
  void yield();
  /// Whether the thread's polls are taken even when no pause is wanted.
  void setAlwaysPoll(ThreadState& thread, bool always);

  HandleSlot addHandle(Address object);
  void removeHandle(HandleSlot slot);
  SourceSlot addSource(RootSource source);
  void removeSource(SourceSlot slot);

  MutatorCounts counts();
  size_t threadCount() const { return threadCount_.load(std::memory_order_relaxed); }

  /// One thread at a time may stop the world.
  void stopTheWorld();
  void resumeTheWorld();

  // For use while the world is stopped.
  std::span<ThreadState* const> threads() const { return threads_; }
  void setState(StateMask state);
  void visitRoots(const RootVisitor& visit);
  void retireBuffers();

 private:
  std::vector<ThreadState*> parkCallingThread();
  void unpark(std::unique_lock<std::mutex>& lock, std::span<ThreadState* const> threads);
  void noteDeparture();
  void updatePollFlag(ThreadState& thread) const;

  std::mutex mutex_;
  std::unique_lock<std::mutex> pauseLock_;
  std::condition_variable stopped_;
  std::condition_variable resumed_;
  std::vector<ThreadState*> threads_;
  std::atomic<size_t> threadCount_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<unsigned> departures_ = 0;  // Changes when a thread parks or detaches.
  StateMask state_ = 0;
  MutatorCounts detachedCounts_;

  std::mutex handleMutex_;  // For the roots that belong to no thread.
  std::list<Address> handles_;
  std::list<RootSource> sources_;
};

}  // namespace weir::runtime
