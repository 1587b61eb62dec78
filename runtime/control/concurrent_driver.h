// Runs cycles on a background thread, early enough that they end before the heap is full. A mutator
// that finds it full all the same cancels the cycle, which then turns into a full collection.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/control/driver.h"

namespace weir::runtime {

class ConcurrentDriver final : public Driver {
 public:
  explicit ConcurrentDriver(Context& context);
  ~ConcurrentDriver() override;

  void collectConcurrently() override;

 private:
  std::unique_lock<std::mutex> lockCollector() override;
  void runFullCollection(size_t size) override;
  void onSafepoint(ThreadState& thread, size_t size) override;

  void serve();
  /// Evacuates only if that frees at least `leastGain` bytes.
  void runCycle(size_t leastGain);
  void setTrigger(size_t regionsWanted);

  std::atomic<size_t> trigger_;  // A cycle starts when fewer regions than this are free.
  std::atomic<bool> requested_ = false;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread thread_;  // Started by the first request.
};

}  // namespace weir::runtime
