#include "runtime/threads/worker_pool.h"

#include <atomic>

namespace weir::runtime {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::run(unsigned workers, const std::function<void(unsigned)>& job) {
  if (workers <= 1) {
    job(0);
    return;
  }
  std::unique_lock lock(mutex_);
  for (auto worker = static_cast<unsigned>(threads_.size()) + 1; worker < workers; ++worker) {
    threads_.emplace_back([this, worker] { serve(worker); });
  }
  job_ = &job;
  workers_ = workers;
  unfinished_ = workers - 1;
  ++round_;
  lock.unlock();
  started_.notify_all();
  job(0);
  lock.lock();
  finished_.wait(lock, [this] { return unfinished_ == 0; });
}

void WorkerPool::forEach(unsigned workers, size_t count,
                         const std::function<void(size_t, unsigned)>& job) {
  std::atomic<size_t> next = 0;
  run(count > 1 ? workers : 1, [&](unsigned worker) {
    for (size_t index = next++; index < count; index = next++) job(index, worker);
  });
}

void WorkerPool::serve(unsigned worker) {
  std::unique_lock lock(mutex_);
  for (uint64_t served = 0;;) {
    started_.wait(lock, [&] { return closing_ || (round_ != served && worker < workers_); });
    if (closing_) return;
    served = round_;
    lock.unlock();
    (*job_)(worker);
    lock.lock();
    if (--unfinished_ == 0) finished_.notify_one();
  }
}

}  // namespace weir::runtime
