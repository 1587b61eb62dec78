#include "runtime/runtime.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "runtime/context/context.h"
#include "runtime/control/concurrent_driver.h"
#include "runtime/control/held_driver.h"
#include "runtime/stress/stress_driver.h"

namespace weir::runtime {
namespace {

constexpr unsigned kMaxWorkers = 256;

std::unique_ptr<Driver> makeDriver(Context& context) {
  const Options& options = context.options;
  if (options.stress) return std::make_unique<StressDriver>(context);
  if (options.collector == preset::Collector::None) return std::make_unique<Driver>(context);
  if (options.heldPhase) return std::make_unique<HeldDriver>(context, *options.heldPhase);
  return std::make_unique<ConcurrentDriver>(context);
}

template <void (Driver::*kSlowPath)(ThreadState&)>
uint64_t entry(void* thread, uint64_t /*unused*/, uint64_t /*unused*/, uint64_t /*unused*/) {
  (ThreadState::of(thread).driver->*kSlowPath)(ThreadState::of(thread));
  return 0;
}

template <uint64_t (Driver::*kSlowPath)(ThreadState&, uint64_t)>
uint64_t entry(void* thread, uint64_t argument, uint64_t /*unused*/, uint64_t /*unused*/) {
  return (ThreadState::of(thread).driver->*kSlowPath)(ThreadState::of(thread), argument);
}

template <void (Driver::*kSlowPath)(ThreadState&, Address, size_t)>
uint64_t entry(void* thread, uint64_t object, uint64_t offset, uint64_t count) {
  (ThreadState::of(thread).driver->*kSlowPath)(ThreadState::of(thread), object + offset, count);
  return 0;
}

uint64_t heal(void* thread, uint64_t value, uint64_t object, uint64_t offset) {
  return ThreadState::of(thread).driver->heal(ThreadState::of(thread), value, object, offset);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Runtime>> Runtime::create(Options options) {
  if (options.stress && options.heldPhase) {
    return absl::InvalidArgumentError("stress changes the phase, so it cannot hold one");
  }
  if (options.workers > kMaxWorkers) {
    return absl::InvalidArgumentError(
        fmt::format("at most {} GC workers are possible, not {}", kMaxWorkers, options.workers));
  }
  if (options.stress) options.workers = 1;  // A race between workers would not replay.
  if (options.workers == 0) {
    options.workers = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
  }
  auto heap = Heap::create(options);
  if (!heap.ok()) return heap.status();
  return std::unique_ptr<Runtime>(new Runtime(std::move(options), *std::move(heap)));
}

Runtime::Runtime(Options options, std::unique_ptr<Heap> heap)
    : heap_(std::move(heap)),
      context_(std::make_unique<Context>(std::move(options), *heap_)),
      driver_(makeDriver(*context_)) {}

Runtime::~Runtime() = default;

const Options& Runtime::options() const { return context_->options; }
RefEncoding Runtime::encoding() const { return heap_->encoding(); }

RuntimeBindings Runtime::bindings() {
  return {{std::string(preset::kPoll), entry<&Driver::poll>},
          {std::string(preset::kAllocate), entry<&Driver::allocate>},
          {std::string(preset::kFlushSatb), entry<&Driver::flushSatb>},
          {std::string(preset::kEvacuate), entry<&Driver::evacuate>},
          {std::string(preset::kHeal), heal},
          {std::string(preset::kLogRange), entry<&Driver::logRange>},
          {std::string(preset::kHealRange), entry<&Driver::healRange>},
          {std::string(preset::kResolveRange), entry<&Driver::resolveRange>},
          {std::string(preset::kLoadWeak), entry<&Driver::loadWeak>}};
}

absl::Status Runtime::registerStruct(uint32_t tag, const StructType& type) {
  return heap_->types().add(tag, type);
}

absl::Status Runtime::registerArray(uint32_t tag, Type element) {
  return heap_->types().addArray(tag, element);
}

Type Runtime::elementTypeOf(uint64_t tag) const {
  return tag > preset::kTagMask ? Type::Void : heap_->types()[static_cast<uint32_t>(tag)].element;
}

void Runtime::collectFully() { driver_->collectFully(); }
void Runtime::collectConcurrently() { driver_->collectConcurrently(); }
absl::Status Runtime::holdPhase(HeldPhase phase) { return driver_->holdPhase(phase); }

Statistics Runtime::statistics() const {
  Statistics result = context_->withStatistics([](const Statistics& all) { return all; });
  result.mutators = context_->threads.counts();
  result.heapBytes = heap_->size();
  result.usedBytes = heap_->usedRegionCount() * kRegionSize;
  result.sideTableBytes = heap_->sideTableBytes();
  return result;
}

}  // namespace weir::runtime
