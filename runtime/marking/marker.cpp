#include "runtime/marking/marker.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::runtime {
namespace {

constexpr size_t kBatchSize = 4096;  // Tasks between two looks at the other threads.
constexpr size_t kPrefetchDistance = 32;
constexpr size_t kPrefetchReach = 24;  // The first fields may lie in the next cache line.
constexpr size_t kSliceBytes = 2048;
constexpr unsigned kSliceShift = 48;

/// Sets marks for one worker. An atomic update costs more than the rest of tracing an object, so
/// where the bitmap is shared, the bits for recent blocks gather here and are set together.
class MarkWriter {
 public:
  MarkWriter(MarkBitmap marks, bool shared) : marks_(marks), shared_(shared) {}

  bool isMarked(Address object) {
    if (marks_.isMarked(object)) return true;
    if (!shared_) return false;
    const Pending& pending = pendingFor(object);
    return pending.block == MarkBitmap::blockOf(object) &&
           ((pending.bits >> MarkBitmap::bitOf(object)) & 1) != 0;
  }

  void mark(Address object, size_t size) {
    MarkBitmap::forEachMask(object, size, [this](Address block, uint64_t mask) {
      if (!shared_) {
        marks_.addBits(block, mask);
        return;
      }
      Pending& pending = pendingFor(block);
      if (pending.block != block) publish(std::exchange(pending, {block, 0}));
      pending.bits |= mask;
    });
  }

  void flush() {
    if (!shared_) return;
    for (Pending& pending : pending_) publish(std::exchange(pending, {}));
  }

 private:
  struct Pending {
    Address block = 0;
    uint64_t bits = 0;
  };

  Pending& pendingFor(Address address) {
    return pending_[address / MarkBitmap::kBlockSize % pending_.size()];
  }
  void publish(Pending pending) const {
    if (pending.bits != 0) marks_.addBitsAtomically(pending.block, pending.bits);
  }

  MarkBitmap marks_;
  bool shared_;
  std::array<Pending, 256> pending_{};
};

}  // namespace

/// One worker's stack, and its inner loop.
class Marker::Tracer {
 public:
  Tracer(const Heap& heap, const Settings& settings)
      : heap_(heap),
        marks_(heap.marks()),
        slots_(heap.slots()),
        heal_(settings.heal),
        writer_(marks_, settings.workers > 1) {}

  size_t size() const { return stack_.size(); }
  void adopt(std::vector<Task> tasks) { stack_ = std::move(tasks); }
  std::vector<Address> takeWeakSlots() { return std::move(weakSlots_); }

  /// The oldest tasks tend to lead to the most work.
  std::vector<Task> takeOldest(size_t count) {
    const auto end = stack_.begin() + static_cast<ptrdiff_t>(count);
    std::vector<Task> tasks(stack_.begin(), end);
    stack_.erase(stack_.begin(), end);
    return tasks;
  }

  /// Returns how many tasks it took, at most `limit`.
  size_t trace(size_t limit) {
    std::array<Task, kPrefetchDistance> queue{};
    size_t taken = 0;
    size_t done = 0;
    for (;; ++done) {
      for (; taken - done < kPrefetchDistance && taken < limit && !stack_.empty(); ++taken) {
        const Task task = queue[taken % kPrefetchDistance] = stack_.back();
        stack_.pop_back();
        __builtin_prefetch(pointerTo(task));
        __builtin_prefetch(pointerTo(task + kPrefetchReach));
      }
      if (done == taken) break;
      perform(queue[done % kPrefetchDistance]);
    }
    writer_.flush();
    return done;
  }

  /// Marks the objects at once, or mutators would go on logging them.
  void markFirst(std::span<const Address> objects) {
    for (const Address object : objects) perform(object);
    writer_.flush();
  }

 private:
  [[gnu::always_inline]] void perform(Task task) {
    if (const size_t bytes = task >> kSliceShift; bytes != 0) [[unlikely]] {
      const Address first = task - (bytes << kSliceShift);
      scanElements(first, first + bytes);
      return;
    }
    const Address object = task;
    if (writer_.isMarked(object)) return;
    const Layout& layout = heap_.types().layoutOf(object);
    writer_.mark(object, layout.sizeOf(object));
    for (const uint32_t offset : layout.strongSlots()) follow(object + offset);
    for (const uint32_t offset : layout.weakSlots()) {
      if (load(object + offset) != 0) weakSlots_.push_back(object + offset);
    }
    if (layout.kind == Layout::Kind::ReferenceArray) {
      scanArray(object + preset::kArrayDataOffset, layout.arrayEnd(object));
    }
  }

  Address load(Address slot) const {
    const Address object = slots_.load(slot);
    if (!heal_ || object == 0 || !heap_.inCollectionSet(object)) [[likely]] {
      return object;
    }
    const Address copy = resolve(object);
    slots_.store(slot, copy);
    return copy;
  }

  [[gnu::always_inline]] void follow(Address slot) {
    const Address object = load(slot);
    if (object != 0 && !marks_.isMarked(object)) stack_.push_back(object);
  }

  // Slices bound the stack, and let workers share a long array.
  void scanArray(Address from, Address to) {
    for (; to - from > kSliceBytes; to -= kSliceBytes) {
      stack_.push_back((to - kSliceBytes) | (kSliceBytes << kSliceShift));
    }
    scanElements(from, to);
  }

  void scanElements(Address from, Address to) {
    for (Address slot = to; slot != from;) follow(slot -= slots_.size());
  }

  const Heap& heap_;
  MarkBitmap marks_;
  Slots slots_;
  bool heal_;
  std::vector<Task> stack_;
  std::vector<Address> weakSlots_;
  MarkWriter writer_;
};

void Marker::add(std::span<const Address> objects) {
  if (objects.empty()) return;
  const std::lock_guard lock(mutex_);
  added_.insert(added_.end(), objects.begin(), objects.end());
  hasAdded_ = true;
}

std::vector<Address> Marker::takeAdded() {
  const std::lock_guard lock(mutex_);
  hasAdded_ = false;
  return std::exchange(added_, {});
}

void Marker::share(std::vector<Task> tasks) {
  if (tasks.empty()) return;
  const std::lock_guard lock(mutex_);
  shared_.push_back(std::move(tasks));
  changed_.notify_one();
}

bool Marker::acquire(Tracer& tracer, unsigned workers) {
  std::unique_lock lock(mutex_);
  if (++idle_ == workers && shared_.empty()) over_ = true;
  changed_.wait(lock, [this] { return over_ || !shared_.empty(); });
  if (over_) return false;
  --idle_;
  tracer.adopt(std::move(shared_.back()));
  shared_.pop_back();
  return true;
}

void Marker::work(const Settings& settings) {
  Tracer tracer(heap_, settings);
  size_t budget = settings.budget;
  while (budget > 0 && (settings.cancel == nullptr || *settings.cancel == 0)) {
    if (hasAdded_) tracer.markFirst(takeAdded());
    if (tracer.size() == 0 && !acquire(tracer, settings.workers)) break;
    budget -= tracer.trace(std::min(budget, kBatchSize));
    if (idle_ > 0) share(tracer.takeOldest(tracer.size() / 2));
  }
  share(tracer.takeOldest(tracer.size()));
  const std::lock_guard lock(mutex_);
  if (auto slots = tracer.takeWeakSlots(); !slots.empty()) weakSlots_.push_back(std::move(slots));
  over_ = true;
  changed_.notify_all();
}

bool Marker::drain(const Settings& settings) {
  over_ = false;
  idle_ = 0;
  workers_.run(settings.workers, [&](unsigned) { work(settings); });
  const std::lock_guard lock(mutex_);
  return shared_.empty() && added_.empty();
}

size_t Marker::clearWeakReferences() {
  const Slots slots = heap_.slots();
  const MarkBitmap marks = heap_.marks();
  size_t cleared = 0;
  for (const std::vector<Address>& found : std::exchange(weakSlots_, {})) {
    for (const Address slot : found) {
      // A mutator may store to the slot meanwhile, but only what it holds, which is marked.
      const Address object = slots.load(slot);
      if (object != 0 && !marks.isMarked(object) && slots.replace(slot, object, 0)) ++cleared;
    }
  }
  return cleared;
}

void Marker::reset() {
  takeAdded();
  shared_.clear();
  weakSlots_.clear();
}

}  // namespace weir::runtime
