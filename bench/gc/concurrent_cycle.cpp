#include <cstring>
#include <random>
#include <thread>

#include <fmt/core.h>

#include "bench/gc/benchmarks.h"

namespace weir::bench {
namespace {

using runtime::Address;
using runtime::milliseconds;

constexpr size_t kCyclePauses = 5;

// Replaces nodes at random depths with new ones, so that every cycle has something to evacuate.
void churn(const std::stop_token& stop, runtime::Runtime& runtime, const runtime::Handle& graph) {
  runtime::Mutator mutator(runtime);
  runtime::HostAccess access(mutator);
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same work in every run.
  while (!stop.stop_requested()) {
    mutator.poll();
    const Address fresh = access.allocate(kNode);
    uint64_t path = random();
    Address parent = graph.get();
    size_t offset = access.elementOffset(Type::Ref, path % kParts);
    Address node = access.loadRef(parent, offset);
    for (int depth = 0; depth < 12; ++depth) {
      const size_t side = ((path >>= 1) & kParts) != 0 ? kLeft : kRight;
      const Address child = access.loadRef(node, side);
      if (child == 0) break;
      parent = std::exchange(node, child);
      offset = side;
    }
    access.storeRef(fresh, kLeft, access.loadRef(node, kLeft));
    access.storeRef(fresh, kRight, access.loadRef(node, kRight));
    access.store(fresh, kValue, access.load<int32_t>(node, kValue));
    access.storeRef(parent, offset, fresh);
  }
}

// Fills the thread's SATB buffer with `entries` again and again, and times only the flushes.
double nanosecondsPerEntry(preset::Thread& thread, const std::vector<uint32_t>& entries) {
  constexpr int kFlushes = 20'000;
  const RuntimeFunction flush = runtime::Runtime::bindings().at(std::string(preset::kFlushSatb));
  runtime::Duration time{};
  size_t flushed = 0;
  for (int count = 0; count < kFlushes; ++count) {
    const size_t bytes = thread.satbLimit - thread.satbCursor;
    const size_t first = flushed % (entries.size() - bytes);
    std::memcpy(runtime::pointerTo(thread.satbCursor), &entries[first], bytes);
    thread.satbCursor += bytes;
    const auto start = runtime::Clock::now();
    flush(&thread, 0, 0, 0);
    time += runtime::Clock::now() - start;
    flushed += bytes / sizeof(uint32_t);
  }
  return static_cast<double>(time.count()) / static_cast<double>(flushed);
}

}  // namespace

void benchmarkPauses(const Settings& settings) {
  runtime::Options options;
  options.heapSize = (settings.liveBytes * 5 / 2) + (64 * kMiB);
  options.workers = settings.workers;
  const auto runtime = makeRuntime(options);
  runtime::Handle graph(*runtime);
  const auto checksum = [&] {
    runtime::Mutator mutator(*runtime);
    GraphBuilder builder(mutator);
    if (graph.get() == 0) graph.set(builder.build(Shape::Trees, settings.liveBytes));
    return builder.checksum(Shape::Trees, graph.get());
  };
  const uint64_t expected = checksum();

  std::array<std::vector<double>, kCyclePauses> pauses;
  std::vector<double> cycles;
  {
    const std::jthread mutator(churn, std::ref(*runtime), std::cref(graph));
    for (unsigned round = 0; round < settings.rounds; ++round) {
      const runtime::Statistics before = runtime->statistics();
      const auto start = runtime::Clock::now();
      runtime->collectConcurrently();
      cycles.push_back(milliseconds(runtime::Clock::now() - start));
      const runtime::Statistics after = runtime->statistics();
      for (size_t kind = 0; kind < kCyclePauses; ++kind) {
        if (const uint64_t count = after.pauses[kind].count - before.pauses[kind].count) {
          pauses[kind].push_back(
              milliseconds(after.pauses[kind].total - before.pauses[kind].total) /
              static_cast<double>(count));
        }
      }
    }
  }
  if (checksum() != expected) throw std::runtime_error("the graph changed its checksum");

  const runtime::Statistics statistics = runtime->statistics();
  fmt::print("{} MiB live: {} cycles of {:.0f} ms, {} full collections\n",
             settings.liveBytes / kMiB, statistics.cycles, median(cycles),
             statistics.fullCollections);
  fmt::print("{:<20}{:>7}{:>12}{:>12}\n", "pause", "count", "median us", "longest us");
  for (size_t kind = 0; kind < kCyclePauses; ++kind) {
    if (pauses[kind].empty()) continue;
    fmt::print("{:<20}{:>7}{:>12.0f}{:>12.0f}\n", runtime::kPauseNames[kind],
               statistics.pauses[kind].count, 1000 * median(pauses[kind]),
               1000 * milliseconds(statistics.pauses[kind].longest));
  }
}

void benchmarkSatbFilter(const Settings& settings) {
  runtime::Options options;
  options.heldPhase = runtime::HeldPhase::Idle;
  const auto runtime = makeRuntime(options);
  runtime::Mutator mutator(*runtime);
  runtime::HostAccess access(mutator);
  constexpr int32_t kObjects = 1 << 16;
  const runtime::Handle all(*runtime, access.allocateArray(Type::Ref, kObjects));
  for (int32_t index = 0; index < kObjects; ++index) {
    access.storeRef(all.get(), access.elementOffset(Type::Ref, index), access.allocate(kNode));
  }
  runtime->holdPhase(runtime::HeldPhase::Marking).IgnoreError();

  fmt::print("{:<28}{:>14}\n", "marked entries", "ns per entry");
  const auto measure = [&](std::string_view name, size_t objects, bool nulls) {
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same work in every run.
    std::vector<uint32_t> entries(size_t{1} << 18);
    for (uint32_t& entry : entries) {
      const Address object =
          access.loadRef(all.get(), access.elementOffset(Type::Ref, random() % objects));
      entry = nulls && random() % 2 == 0
                  ? 0
                  : static_cast<uint32_t>(runtime->encoding().encode(object));
    }
    std::vector<double> times(settings.rounds);
    for (double& time : times) time = nanosecondsPerEntry(mutator.thread(), entries);
    fmt::print("{:<28}{:>14.2f}\n", name, median(times));
  };
  measure("one object", 1, false);
  measure("65,536 objects at random", kObjects, false);
  measure("half of them null", kObjects, true);
}

}  // namespace weir::bench
