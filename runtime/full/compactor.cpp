#include "runtime/full/compactor.h"

#include <condition_variable>
#include <cstring>
#include <mutex>

#include "runtime/full/compaction_schedule.h"

namespace weir::runtime {
namespace {

// Objects are fixed this many bytes after they move, while they are still in the nearest cache.
constexpr size_t kStride = size_t{4} << 10;

class Compactor {
 public:
  Compactor(const Context& context, const CompactionPlan& plan, FullCollectionReport& report)
      : heap_(context.heap),
        plan_(plan),
        report_(report),
        schedule_(plan.dependencies(), context.options.shadowRegions) {}

  /// Returns the time that this worker was busy.
  Duration work() {
    Duration busy = fixLargeObjects();

    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return schedule_.hasTask() || schedule_.done(); });
      if (schedule_.done()) break;
      const CompactionTask task = schedule_.next();
      if (schedule_.hasTask()) changed_.notify_one();
      lock.unlock();
      const auto start = Clock::now();
      perform(task);
      const Duration time = Clock::now() - start;
      busy += time;
      lock.lock();
      schedule_.finish(task);
      record(task, time);
    }
    changed_.notify_all();
    return busy;
  }

 private:
  static void fixSlot(const Slots& slots, const Forwarding& forward, Address slot) {
    if (const Address object = slots.load(slot); object != 0) slots.store(slot, forward(object));
  }

  Duration fixLargeObjects() {
    const auto start = Clock::now();
    const Slots slots = heap_.slots();
    const Forwarding forward = plan_.forwarding();
    const std::span regions = plan_.largeRegions();
    for (size_t index = nextLarge_++; index < regions.size(); index = nextLarge_++) {
      heap_.forEachLargeSlot(regions[index], [&](Address slot) { fixSlot(slots, forward, slot); });
    }
    return Clock::now() - start;
  }

  void perform(const CompactionTask& task) const {
    const CompactionPlan::Fill& fill = plan_.fill(task.destination);
    const Address target =
        heap_.bottomOf(plan_.dependencies().destinations[task.destination].region);
    const Address shadow = heap_.bottomOf(task.shadow);
    if (task.kind == CompactionTask::Kind::CopyBack) {
      std::memcpy(pointerTo(target), pointerTo(shadow), fill.bytes);
      return;
    }
    Address cursor = task.kind == CompactionTask::Kind::Fill ? target : shadow;
    for (const CompactionPlan::Range& range : fill.ranges) cursor = moveRange(range, cursor);
  }

  // Moves each run of adjacent live objects as one piece. Returns the new cursor.
  Address moveRange(CompactionPlan::Range range, Address cursor) const {
    const MarkBitmap marks = heap_.marks();
    const Slots slots = heap_.slots();
    const Forwarding forward = plan_.forwarding();
    const TypeTable& types = heap_.types();
    for (Address from = marks.nextStart(range.from, range.to); from < range.to;) {
      const Address cut = marks.nextStart(std::min(from + kStride, range.to), range.to);
      const Address to = marks.nextDead(from, cut);
      const Address distance = cursor - from;
      if (distance != 0) std::memmove(pointerTo(cursor), pointerTo(from), to - from);
      marks.forEachObject(from, to, [&](Address original) {
        __builtin_prefetch(pointerTo(original + kStride));
        const Address object = original + distance;
        const uint64_t header = loadHeader(object);
        if (header != tagOf(header)) storeHeader(object, tagOf(header));  // It was pinned.
        types[tagOf(header)].forEachSlot(object,
                                         [&](Address slot) { fixSlot(slots, forward, slot); });
      });
      cursor += to - from;
      from = marks.nextStart(to, range.to);
    }
    return cursor;
  }

  void record(const CompactionTask& task, Duration time) {
    if (task.kind == CompactionTask::Kind::CopyBack) {
      ++report_.shadowFills;
      report_.copyBack += time;
    } else {
      report_.fillTimes[task.destination] = time;
    }
  }

  const Heap& heap_;
  const CompactionPlan& plan_;
  FullCollectionReport& report_;
  std::atomic<size_t> nextLarge_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  CompactionSchedule schedule_;
};

}  // namespace

void compact(Context& context, const CompactionPlan& plan, unsigned workers,
             FullCollectionReport& report) {
  const auto start = Clock::now();
  report.fillTimes.resize(plan.dependencies().destinations.size());
  Compactor compactor(context, plan, report);
  std::vector<Duration> busy(workers);
  context.workers.run(workers, [&](unsigned worker) { busy[worker] = compactor.work(); });

  const auto largeStart = Clock::now();
  for (const CompactionPlan::LargeObject& large : plan.largeObjects()) {
    if (large.to != large.from)
      std::memmove(pointerTo(large.to), pointerTo(large.from), large.size);
  }
  busy[0] += Clock::now() - largeStart;

  report.compaction = Clock::now() - start;
  for (const Duration time : busy) {
    report.utilisation.push_back(milliseconds(time) / milliseconds(report.compaction));
  }
}

}  // namespace weir::runtime
