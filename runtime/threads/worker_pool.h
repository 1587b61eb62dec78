#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace weir::runtime {

/// The collector's threads. They start on first use, and the caller is always worker 0.
class WorkerPool {
 public:
  WorkerPool() = default;
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Runs job(worker) on `workers` threads at once, and waits for all of them.
  void run(unsigned workers, const std::function<void(unsigned)>& job);

  /// Shares out job(index, worker) for each index below `count`.
  void forEach(unsigned workers, size_t count, const std::function<void(size_t, unsigned)>& job);

 private:
  void serve(unsigned worker);

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  std::vector<std::thread> threads_;
  const std::function<void(unsigned)>* job_ = nullptr;
  uint64_t round_ = 0;
  unsigned workers_ = 0;
  unsigned unfinished_ = 0;
  bool closing_ = false;
};

}  // namespace weir::runtime
