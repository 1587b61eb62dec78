#include <numeric>
#include <queue>
#include <stdexcept>

#include <fmt/core.h>

#include "bench/gc/benchmarks.h"
#include "runtime/full/compaction_schedule.h"

namespace weir::bench {
namespace {

using runtime::Duration;
using runtime::milliseconds;

// Garbage of less than a region chains each region to the one below it.
constexpr size_t kChainBallast = size_t{64} << 10;

struct Sample {
  Duration pause;
  runtime::FullCollectionReport report;
  uint64_t checksum;
};

std::unique_ptr<runtime::Runtime> fullCollector(const Settings& settings, bool shadowRegions) {
  runtime::Options options;
  options.collector = preset::Collector::None;
  options.heapSize = (settings.liveBytes * 3 / 2) + (8 * kMiB);
  options.workers = settings.workers;
  options.shadowRegions = shadowRegions;
  return makeRuntime(options);
}

// Packs the graph above some ballast, then times the collection that follows the ballast's death.
Sample collectOnce(runtime::Runtime& runtime, const Settings& settings, size_t ballastBytes) {
  runtime.collectFully();
  runtime::Mutator mutator(runtime);
  GraphBuilder builder(mutator);
  runtime::Handle ballast(runtime, ballastBytes == 0 ? 0 : builder.buildBallast(ballastBytes));
  const runtime::Handle graph(runtime, builder.build(settings.shape, settings.liveBytes));
  runtime.collectFully();
  ballast.set(0);
  builder.thin(settings.shape, graph.get());
  const auto start = runtime::Clock::now();
  runtime.collectFully();
  return {runtime::Clock::now() - start, runtime.statistics().lastFullCollection,
          builder.checksum(settings.shape, graph.get())};
}

double meanUtilisation(const runtime::FullCollectionReport& report) {
  double sum = 0;
  for (const double share : report.utilisation) sum += share;
  return sum / static_cast<double>(report.utilisation.size());
}

struct Simulated {
  Duration elapsed{};
  Duration busy{};
  size_t shadowFills = 0;
};

// Drives the real schedule with a virtual clock. A task takes as long as it did on one thread.
Simulated replay(const runtime::FullCollectionReport& report, Duration copyBack, unsigned workers,
                 bool shadowRegions) {
  using runtime::CompactionTask;
  runtime::CompactionSchedule schedule(report.dependencies, shadowRegions);
  std::vector<CompactionTask> tasks(workers);
  std::vector<unsigned> idle(workers);
  std::iota(idle.begin(), idle.end(), 0);
  using Finish = std::pair<Duration, unsigned>;
  std::priority_queue<Finish, std::vector<Finish>, std::greater<>> running;
  Simulated result;
  while (!schedule.done()) {
    for (; !idle.empty() && schedule.hasTask(); idle.pop_back()) {
      const CompactionTask task = tasks[idle.back()] = schedule.next();
      const bool copies = task.kind == CompactionTask::Kind::CopyBack;
      const Duration time = copies ? copyBack : report.fillTimes[task.destination];
      result.busy += time;
      result.shadowFills += copies ? 1 : 0;
      running.emplace(result.elapsed + time, idle.back());
    }
    const auto [time, worker] = running.top();
    running.pop();
    result.elapsed = time;
    schedule.finish(tasks[worker]);
    idle.push_back(worker);
  }
  return result;
}

}  // namespace

void benchmarkFullCollection(const Settings& settings) {
  const auto runtime = fullCollector(settings, true);
  std::vector<Sample> samples(settings.rounds);
  for (Sample& sample : samples) sample = collectOnce(*runtime, settings, kChainBallast);
  const Sample& best = *std::ranges::min_element(samples, {}, &Sample::pause);
  const runtime::Statistics statistics = runtime->statistics();
  fmt::print(
      "{{\"pause_ms\": {:.2f}, \"checksum\": {}, \"mark_ms\": {:.2f}, \"plan_ms\": {:.2f}, "
      "\"compact_ms\": {:.2f}, \"side_tables\": {:.4f}}}\n",
      milliseconds(best.pause), best.checksum, milliseconds(best.report.marking),
      milliseconds(best.report.planning), milliseconds(best.report.compaction),
      static_cast<double>(statistics.sideTableBytes) / static_cast<double>(statistics.heapBytes));
}

void benchmarkShadowRegions(const Settings& settings) {
  struct Case {
    std::string_view name;
    size_t ballast;
  };
  const std::array cases = {Case{"chain", kChainBallast}, Case{"far slide", settings.liveBytes / 4},
                            Case{"no garbage", 0}};
  // The control runs the same code as the first, to show the noise.
  constexpr std::array<std::string_view, 3> kContenders = {"off", "off (control)", "on"};
  const std::array runtimes = {fullCollector(settings, false), fullCollector(settings, false),
                               fullCollector(settings, true)};
  fmt::print("{:<12}{:<15}{:>12}{:>10}{:>13}{:>9}\n", "heap", "shadows", "compact ms", "speed-up",
             "utilisation", "shadows");
  for (const Case& heap : cases) {
    std::array<std::vector<double>, kContenders.size()> times;
    std::array<std::vector<double>, kContenders.size()> utilisation;
    std::array<std::vector<double>, kContenders.size()> shadows;
    for (unsigned turn = 0; turn < settings.rounds * kContenders.size(); ++turn) {
      const size_t index = turn % kContenders.size();
      const Sample sample = collectOnce(*runtimes[index], settings, heap.ballast);
      times[index].push_back(milliseconds(sample.report.compaction));
      utilisation[index].push_back(meanUtilisation(sample.report));
      shadows[index].push_back(static_cast<double>(sample.report.shadowFills));
    }
    for (size_t index = 0; index < kContenders.size(); ++index) {
      fmt::print("{:<12}{:<15}{:>12.2f}{:>9.2f}x{:>12.1f}%{:>9.0f}\n", heap.name,
                 kContenders[index], median(times[index]), median(times[0]) / median(times[index]),
                 100 * median(utilisation[index]), median(shadows[index]));
    }
  }
}

void simulateManyWorkers(const Settings& settings) {
  Settings measured = settings;
  measured.workers = 2;
  const auto shadowed = collectOnce(*fullCollector(measured, true), measured, kChainBallast).report;
  if (shadowed.shadowFills == 0) throw std::runtime_error("no shadow was used, so none was timed");
  const Duration copyBack = shadowed.copyBack / shadowed.shadowFills;
  measured.workers = 1;
  const auto report = collectOnce(*fullCollector(measured, true), measured, kChainBallast).report;

  fmt::print("SIMULATED: {} regions, copy-back {:.3f} ms; no limit on memory bandwidth or locks\n",
             report.fillTimes.size(), milliseconds(copyBack));
  fmt::print("{:>8}{:>10}{:>13}{:>10}{:>13}{:>9}{:>10}\n", "threads", "off ms", "utilisation",
             "on ms", "utilisation", "shadows", "speed-up");
  for (unsigned workers = 2; workers <= 64; workers *= 2) {
    const Simulated off = replay(report, copyBack, workers, false);
    const Simulated on = replay(report, copyBack, workers, true);
    const auto percent = [workers](const Simulated& run) {
      return 100 * milliseconds(run.busy) / milliseconds(run.elapsed) / workers;
    };
    fmt::print("{:>8}{:>10.2f}{:>12.1f}%{:>10.2f}{:>12.1f}%{:>9}{:>9.1f}x\n", workers,
               milliseconds(off.elapsed), percent(off), milliseconds(on.elapsed), percent(on),
               on.shadowFills, milliseconds(off.elapsed) / milliseconds(on.elapsed));
  }
}

}  // namespace weir::bench
