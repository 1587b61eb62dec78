#include "runtime/full/full_collection.h"

#include <string>

#include <fmt/core.h>

#include "runtime/full/compaction_plan.h"
#include "runtime/full/compactor.h"

namespace weir::runtime {
namespace {

// An interrupted cycle leaves references to forwarded objects. Marking heals them, and the
// originals die unmarked.
void markFromRoots(Context& context, Cycle& cycle, unsigned workers) {
  const bool heal = cycle.hasForwarded();
  const std::vector<Region> collectionSet(cycle.collectionSet().begin(),
                                          cycle.collectionSet().end());
  cycle.abandon();
  context.threads.retireBuffers();
  context.heap.clearMarks();

  std::vector<Address> roots;
  context.threads.visitRoots([&](Address object) { return roots.emplace_back(resolve(object)); });
  context.marker.add(roots);
  context.marker.drain({.workers = workers, .heal = heal});
  context.count(&Statistics::weakReferencesCleared, context.marker.clearWeakReferences());
  for (const Region& region : collectionSet) context.heap.setInCollectionSet(region, false);
}

std::string describe(const FullCollectionReport& report) {
  std::string text = fmt::format(
      "full collection: {} KiB live; mark {:.3f} ms, plan {:.3f} ms, compact {:.3f} ms; {} shadow "
      "regions; utilisation",
      report.liveBytes >> 10, milliseconds(report.marking), milliseconds(report.planning),
      milliseconds(report.compaction), report.shadowFills);
  for (const double share : report.utilisation) text += fmt::format(" {:.0f}%", share * 100);
  return text;
}

}  // namespace

void collectFully(Context& context, Cycle& cycle, bool moveLarge) {
  FullCollectionReport report;
  const unsigned workers = context.fullWorkers();
  const auto start = Clock::now();
  markFromRoots(context, cycle, workers);
  const auto marked = Clock::now();
  report.marking = marked - start;

  const CompactionPlan plan(context.heap, context.workers, workers, moveLarge);
  context.threads.visitRoots(plan.forwarding());
  report.planning = Clock::now() - marked;

  compact(context, plan, workers, report);
  const std::vector<Region> regions = plan.resultingRegions();
  context.heap.rebuild(regions);

  for (const Region& region : regions) report.liveBytes += region.top - region.bottom;
  report.dependencies = plan.dependencies();
  if (context.options.log) context.options.log(describe(report));
  context.withStatistics([&](Statistics& statistics) {
    ++statistics.fullCollections;
    statistics.lastFullCollection = std::move(report);
  });
}

}  // namespace weir::runtime
