#include "runtime/control/concurrent_driver.h"

#include <algorithm>

#include <fmt/core.h>

namespace weir::runtime {
namespace {

// Moving anything costs a pass over the whole live heap, so it must free this share of the heap.
constexpr size_t kHeapPerLeastGain = 64;

// The emptiest regions give the most room for the least copying.
void chooseEmptiest(std::vector<Candidate>& candidates, size_t leastGain) {
  std::erase_if(candidates, [](const Candidate& candidate) {
    return candidate.liveBytes > kRegionSize * 3 / 4;
  });
  size_t gain = 0;
  for (const Candidate& candidate : candidates) gain += kRegionSize - candidate.liveBytes;
  if (gain < leastGain) candidates.clear();
  std::ranges::sort(candidates, {}, &Candidate::liveBytes);
}

}  // namespace

ConcurrentDriver::ConcurrentDriver(Context& context)
    : Driver(context), trigger_(context.heap.regionCount() / 2) {}

ConcurrentDriver::~ConcurrentDriver() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  cycle_.requestCancel();
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

std::unique_lock<std::mutex> ConcurrentDriver::lockCollector() {
  cycle_.requestCancel();
  auto lock = Driver::lockCollector();
  cycle_.withdrawCancel();
  return lock;
}

void ConcurrentDriver::onSafepoint(ThreadState& /*thread*/, size_t size) {
  if (size == 0 || context_.heap.freeRegions() >= trigger_ || requested_) return;
  const std::lock_guard lock(mutex_);
  requested_ = true;
  if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  wake_.notify_one();
}

void ConcurrentDriver::serve() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return requested_ || closing_; });
      if (closing_) return;
    }
    const auto lock = Driver::lockCollector();
    // Another collection may have made room meanwhile.
    if (context_.heap.freeRegions() < trigger_) runCycle(context_.heap.size() / kHeapPerLeastGain);
    requested_ = false;
  }
}

void ConcurrentDriver::collectConcurrently() {
  const auto lock = Driver::lockCollector();
  runCycle(0);
}

void ConcurrentDriver::runCycle(size_t leastGain) {
  const Heap& heap = context_.heap;
  const auto start = Clock::now();
  const size_t allocatedBefore = heap.bytesAllocated();
  const size_t usedBefore = heap.usedRegionCount();
  do {
    cycle_.work([=](std::vector<Candidate>& candidates) { chooseEmptiest(candidates, leastGain); });
    if (closing_) return;
    if (cycle_.cancelled()) {
      const Pause pause(context_, PauseKind::Full);
      runFullCollection(0);
      return;
    }
    {
      const Pause pause(context_, static_cast<PauseKind>(cycle_.phase()));
      if (!cycle_.finishEarly()) cycle_.advance();
    }
    cycle_.reclaim();
  } while (cycle_.phase() != Phase::Idle);

  setTrigger(2 * regionsFor(heap.bytesAllocated() - allocatedBefore));
  if (!context_.options.log) return;
  context_.options.log(fmt::format(
      "concurrent cycle: {} KiB to {} KiB in use; {:.3f} ms", (usedBefore * kRegionSize) >> 10,
      (heap.usedRegionCount() * kRegionSize) >> 10, milliseconds(Clock::now() - start)));
}

void ConcurrentDriver::runFullCollection(size_t size) {
  Driver::runFullCollection(size);
  setTrigger(context_.heap.regionCount());  // The cycle was too late, so start the next one early.
}

// The upper bound keeps cycles from running back to back when they cannot free anything.
void ConcurrentDriver::setTrigger(size_t regionsWanted) {
  const size_t free = context_.heap.freeRegions();
  trigger_ = std::clamp(regionsWanted, free / 3, free * 7 / 8);
}

}  // namespace weir::runtime
