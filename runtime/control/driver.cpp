#include "runtime/control/driver.h"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/concurrent/evacuation.h"
#include "runtime/full/full_collection.h"
#include "runtime/marking/satb.h"

namespace weir::runtime {
namespace {

constexpr size_t kMaxBufferSize = size_t{64} << 10;

// An object this big bypasses the thread's buffer, which may still have room for many small ones.
constexpr size_t kMinUnbufferedSize = kMaxBufferSize / 16;

constexpr size_t kFirstSatbLimit = 4;
constexpr size_t kKeptAliveBatch = 64;

/// Visits those of `count` adjacent slots that are not null.
template <typename Visit>
void forEachReference(const Heap& heap, Address slot, size_t count, Visit visit) {
  const Slots slots = heap.slots();
  for (; count != 0; --count, slot += slots.size()) {
    if (const Address object = slots.load(slot); object != 0) visit(slot, object);
  }
}

}  // namespace

Driver::Pause::Pause(Context& context, PauseKind kind) : context_(context), kind_(kind) {
  context_.threads.stopTheWorld();
}

Driver::Pause::~Pause() {
  const Duration time = Clock::now() - start_;
  context_.threads.resumeTheWorld();
  const auto index = static_cast<size_t>(kind_);
  context_.withStatistics([&](Statistics& statistics) {
    PauseTimes& times = statistics.pauses[index];
    ++times.count;
    times.total += time;
    times.longest = std::max(times.longest, time);
  });
  if (!context_.options.log) return;
  context_.options.log(fmt::format(
      "pause {}: {:.3f} ms; {} of {} KiB in use", kPauseNames[index], milliseconds(time),
      (context_.heap.usedRegionCount() * kRegionSize) >> 10, context_.heap.size() >> 10));
}

void Driver::attach(ThreadState& thread) {
  thread.driver = this;
  thread.collectionSet = context_.heap.biasedCollectionSet();
  if (context_.heap.hasCards()) thread.cardTable = context_.heap.cards().biased();
  resetSatb(thread, context_.heap, kFirstSatbLimit);
  context_.threads.attach(thread);
  onAttach(thread);
}

void Driver::detach(ThreadState& thread) {
  if ((thread.state & kMarking) != 0) runtime::flushSatb(thread, context_.heap, context_.marker);
  thread.retireBuffers();
  context_.threads.detach(thread);
}

void Driver::poll(ThreadState& thread) {
  thread.count(&MutatorCounts::polls);
  context_.threads.yield();
  onSafepoint(thread, 0);
}

// No safepoint may follow the allocation: the memory is not yet an object.
Address Driver::allocate(ThreadState& thread, size_t size) {
  thread.count(&MutatorCounts::slowAllocations);
  if (size > context_.heap.size()) return 0;
  context_.threads.yield();
  onSafepoint(thread, size);
  if (const Address memory = tryAllocate(thread, size); memory != 0) return memory;

  const auto lock = lockCollector();
  if (const Address memory = tryAllocate(thread, size); memory != 0) return memory;
  // Trying within the pause keeps other threads from taking the room first.
  const Pause pause(context_, PauseKind::Full);
  runFullCollection(size);
  return tryAllocate(thread, size);
}

Address Driver::tryAllocate(ThreadState& thread, size_t size) {
  Heap& heap = context_.heap;
  if (size > kMaxRegularSize) return heap.allocateLarge(size);
  if (thread.allocationLimit - thread.allocationTop < size) {
    if (size >= kMinUnbufferedSize) return heap.allocate(Purpose::Mutator, size, size).top;
    const Buffer buffer = heap.allocate(Purpose::Mutator, size, nextBufferSize(thread));
    if (buffer.room() == 0) return 0;
    thread.retireAllocationBuffer();
    thread.allocationTop = buffer.top;
    thread.allocationLimit = buffer.limit;
    thread.bytesAllocated += buffer.room();
  }
  return std::exchange(thread.allocationTop, thread.allocationTop + size);
}

// Buffers grow with use, so a brief thread wastes little and a tiny program still takes slow paths.
size_t Driver::nextBufferSize(const ThreadState& thread) {
  return std::min(alignUp(thread.bytesAllocated / 2, kWordSize), kMaxBufferSize);
}

size_t Driver::nextSatbLimit(size_t entries) { return std::min(2 * entries, kSatbCapacity); }

void Driver::flushSatb(ThreadState& thread) {
  const Heap& heap = context_.heap;
  // Hand-written barriers may log outside marking, where the marks mean nothing.
  const bool logged =
      (thread.state & kMarking) != 0 && runtime::flushSatb(thread, heap, context_.marker);
  resetSatb(thread, heap, nextSatbLimit(satbLimit(thread, heap)));
  if (logged) onObjectsLogged();
}

Address Driver::evacuate(ThreadState& thread, Address object) {
  thread.count(&MutatorCounts::evacuateCalls);
  if ((thread.state & kEvacuation) == 0 || !context_.heap.inCollectionSet(object)) {
    return resolve(object);
  }
  const Evacuated result = runtime::evacuate(context_.heap, thread.evacuationBuffer, object);
  if (result.copied) thread.count(&MutatorCounts::objectsEvacuated);
  return result.object;
}

Address Driver::heal(ThreadState& thread, Address value, Address object, uint64_t offset) {
  Address copy = resolve(value);
  if (copy == value) copy = evacuate(thread, value);
  if (copy != value) context_.heap.slots().replace(object + offset, value, copy);
  return copy;
}

Address Driver::loadWeak(ThreadState& thread, Address object) {
  thread.count(&MutatorCounts::weakLoads);
  const Heap& heap = context_.heap;
  if ((thread.state & kHasForwarded) != 0) {
    return heap.inCollectionSet(object) ? evacuate(thread, object) : object;
  }
  if ((thread.state & (kMarking | kWeakRoots)) == 0 || heap.marks().isMarked(object)) return object;
  if ((thread.state & kWeakRoots) != 0) return 0;
  keepAlive(thread, object);
  return object;
}

// Not through the SATB buffer, whose cursor compiled code may hold in a register.
void Driver::keepAlive(ThreadState& thread, Address unmarked) {
  thread.unmarked.push_back(unmarked);
  if (thread.unmarked.size() < kKeptAliveBatch) return;
  context_.marker.add(thread.unmarked);
  thread.unmarked.clear();
  onObjectsLogged();
}

void Driver::logRange(ThreadState& thread, Address firstSlot, size_t count) {
  if ((thread.state & kMarking) == 0) return;
  const Heap& heap = context_.heap;
  forEachReference(heap, firstSlot, count, [&](Address /*slot*/, Address object) {
    if (!heap.marks().isMarked(object)) keepAlive(thread, object);
  });
}

void Driver::healRange(ThreadState& thread, Address firstSlot, size_t count) {
  forEachReference(context_.heap, firstSlot, count, [&](Address slot, Address object) {
    if (context_.heap.inCollectionSet(object)) heal(thread, object, slot, 0);
  });
}

void Driver::resolveRange(ThreadState& /*thread*/, Address firstSlot, size_t count) {
  const Heap& heap = context_.heap;
  forEachReference(heap, firstSlot, count, [&](Address slot, Address object) {
    if (!heap.inCollectionSet(object)) return;
    if (const Address copy = resolve(object); copy != object)
      heap.slots().replace(slot, object, copy);
  });
}

std::unique_lock<std::mutex> Driver::lockCollector() {
  const ThreadRegistry::Parked parked(context_.threads);
  return std::unique_lock(collectorMutex_);
}

void Driver::runFullCollection(size_t size) {
  runtime::collectFully(context_, cycle_, /*moveLarge=*/size > kMaxRegularSize);
}

void Driver::collectFully() {
  const auto lock = lockCollector();
  const Pause pause(context_, PauseKind::Full);
  runFullCollection(0);
}

absl::Status Driver::holdPhase(HeldPhase /*phase*/) {
  // A collector with no concurrent phases is idle whatever is held.
  if (context_.options.heldPhase) return absl::OkStatus();
  return absl::FailedPreconditionError("the runtime was created without a held phase");
}

}  // namespace weir::runtime
