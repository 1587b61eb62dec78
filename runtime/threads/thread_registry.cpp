#include "runtime/threads/thread_registry.h"

#include <algorithm>

namespace weir::runtime {
namespace {

using Status = ThreadState::Status;

// A running thread polls within microseconds, much sooner than a sleeping core wakes up.
constexpr std::chrono::microseconds kSpinTime{20};

void addCounts(MutatorCounts& total, MutatorCounts& counts) {
  for (const auto counter :
       {&MutatorCounts::polls, &MutatorCounts::slowAllocations, &MutatorCounts::satbFlushes,
        &MutatorCounts::satbEntries, &MutatorCounts::satbEntriesKept, &MutatorCounts::evacuateCalls,
        &MutatorCounts::objectsEvacuated, &MutatorCounts::weakLoads}) {
    total.*counter += std::atomic_ref(counts.*counter).load(std::memory_order_relaxed);
  }
}

}  // namespace

ThreadRegistry::Parked::Parked(ThreadRegistry& registry) : registry_(registry) {
  const std::lock_guard lock(registry_.mutex_);
  parked_ = registry_.parkCallingThread();
}

ThreadRegistry::Parked::~Parked() {
  std::unique_lock lock(registry_.mutex_);
  registry_.unpark(lock, parked_);
}

std::vector<ThreadState*> ThreadRegistry::parkCallingThread() {
  std::vector<ThreadState*> parked;
  for (ThreadState* thread : threads_) {
    if (thread->owner != std::this_thread::get_id() || thread->status != Status::Running) continue;
    thread->status = Status::Parked;
    parked.push_back(thread);
  }
  noteDeparture();
  return parked;
}

void ThreadRegistry::noteDeparture() {
  ++departures_;
  if (stopping_) stopped_.notify_one();
}

void ThreadRegistry::unpark(std::unique_lock<std::mutex>& lock,
                            std::span<ThreadState* const> threads) {
  for (ThreadState* thread : threads)
    thread->status = stopping_ ? Status::Waiting : Status::Running;
  resumed_.wait(lock, [&] { return threads.empty() || threads[0]->status == Status::Running; });
}

void ThreadRegistry::attach(ThreadState& thread) {
  std::unique_lock lock(mutex_);
  std::vector<ThreadState*> own = parkCallingThread();
  thread.owner = std::this_thread::get_id();
  thread.setState(state_);
  updatePollFlag(thread);
  threads_.push_back(&thread);
  ++threadCount_;
  own.push_back(&thread);
  unpark(lock, own);
}

void ThreadRegistry::detach(ThreadState& thread) {
  const std::lock_guard lock(mutex_);
  addCounts(detachedCounts_, thread.counts);
  std::erase(threads_, &thread);
  --threadCount_;
  noteDeparture();
}

void ThreadRegistry::yield() {
  if (!stopping_) return;
  std::unique_lock lock(mutex_);
  unpark(lock, parkCallingThread());
}

void ThreadRegistry::updatePollFlag(ThreadState& thread) const {
  thread.pollFlag().store(stopping_ || thread.alwaysPoll ? 1 : 0, std::memory_order_relaxed);
}

void ThreadRegistry::setAlwaysPoll(ThreadState& thread, bool always) {
  if (thread.alwaysPoll == always) return;
  const std::lock_guard lock(mutex_);
  thread.alwaysPoll = always;
  updatePollFlag(thread);
}

ThreadRegistry::HandleSlot ThreadRegistry::addHandle(Address object) {
  const std::lock_guard lock(handleMutex_);
  return handles_.insert(handles_.end(), object);
}

void ThreadRegistry::removeHandle(HandleSlot slot) {
  const std::lock_guard lock(handleMutex_);
  handles_.erase(slot);
}

ThreadRegistry::SourceSlot ThreadRegistry::addSource(RootSource source) {
  const std::lock_guard lock(handleMutex_);
  return sources_.insert(sources_.end(), std::move(source));
}

void ThreadRegistry::removeSource(SourceSlot slot) {
  const std::lock_guard lock(handleMutex_);
  sources_.erase(slot);
}

MutatorCounts ThreadRegistry::counts() {
  const std::lock_guard lock(mutex_);
  MutatorCounts total = detachedCounts_;
  for (ThreadState* thread : threads_) addCounts(total, thread->counts);
  return total;
}

void ThreadRegistry::stopTheWorld() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  for (ThreadState* thread : threads_) updatePollFlag(*thread);
  const auto allStopped = [this] {
    return std::ranges::none_of(threads_, [](const ThreadState* thread) {
      return thread->status == Status::Running && thread->owner != std::this_thread::get_id();
    });
  };
  const auto deadline = Clock::now() + kSpinTime;
  while (!allStopped() && Clock::now() < deadline) {
    const unsigned seen = departures_;
    lock.unlock();
    while (departures_ == seen || !lock.try_lock()) {
      if (Clock::now() < deadline) continue;
      lock.lock();
      break;
    }
  }
  stopped_.wait(lock, allStopped);
  pauseLock_ = std::move(lock);
}

void ThreadRegistry::resumeTheWorld() {
  {
    const std::unique_lock lock = std::move(pauseLock_);
    stopping_ = false;
    for (ThreadState* thread : threads_) {
      updatePollFlag(*thread);
      if (thread->status == Status::Waiting) thread->status = Status::Running;
    }
  }
  resumed_.notify_all();
}

void ThreadRegistry::setState(StateMask state) {
  state_ = state;
  for (ThreadState* thread : threads_) thread->setState(state);
}

void ThreadRegistry::visitRoots(const RootVisitor& visit) {
  for (const ThreadState* thread : threads_) {
    for (const RootSource& source : thread->rootSources) source(visit);
  }
  const std::lock_guard lock(handleMutex_);
  for (Address& object : handles_) {
    if (object != 0) object = visit(object);
  }
  for (const RootSource& source : sources_) source(visit);
}

void ThreadRegistry::retireBuffers() {
  for (ThreadState* thread : threads_) thread->retireBuffers();
}

}  // namespace weir::runtime
