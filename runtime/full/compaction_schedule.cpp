#include "runtime/full/compaction_schedule.h"

namespace weir::runtime {

using Kind = CompactionTask::Kind;

CompactionSchedule::CompactionSchedule(const RegionDependencies& dependencies, bool useShadows)
    : dependencies_(dependencies),
      useShadows_(useShadows),
      readers_(dependencies.regionCount),
      destinationAt_(dependencies.regionCount, kNone),
      progress_(dependencies.destinations.size()),
      blocked_(progress_.size()),
      unfinished_(progress_.size()) {
  const auto& destinations = dependencies.destinations;
  for (uint32_t index = 0; index < destinations.size(); ++index) {
    destinationAt_[destinations[index].region] = index;
    for (const uint32_t source : destinations[index].sources) {
      if (source != destinations[index].region) ++readers_[source];
    }
  }
  // Both lists are stacks, and the lowest region should come first.
  if (useShadows) shadows_.assign(dependencies.empty.rbegin(), dependencies.empty.rend());
  for (auto destination = destinations.rbegin(); destination != destinations.rend();
       ++destination) {
    if (readers_[destination->region] == 0) onVacated(destination->region);
  }
}

CompactionTask CompactionSchedule::next() {
  if (!ready_.empty()) {
    // The newest is most likely the region that this worker has just read into its cache.
    const CompactionTask task = ready_.back();
    ready_.pop_back();
    return task;
  }
  const uint32_t destination = chooseToShadow();
  progress_[destination] = {State::Claimed, shadows_.back()};
  shadows_.pop_back();
  --blocked_;
  return {Kind::FillShadow, destination, progress_[destination].shadow};
}

void CompactionSchedule::finish(const CompactionTask& task) {
  if (task.kind != Kind::FillShadow) --unfinished_;
  if (task.kind == Kind::CopyBack) {
    shadows_.push_back(task.shadow);
    return;
  }
  const auto& destination = dependencies_.destinations[task.destination];
  if (task.kind == Kind::FillShadow) {
    progress_[task.destination].state = State::Shadowed;
    justShadowed_.push_back(task.destination);
    if (readers_[destination.region] == 0) onVacated(destination.region);
  }
  for (const uint32_t source : destination.sources) {
    if (source != destination.region && --readers_[source] == 0) onVacated(source);
  }
}

void CompactionSchedule::onVacated(uint32_t region) {
  const uint32_t destination = destinationAt_[region];
  if (destination == kNone) {
    if (useShadows_) shadows_.push_back(region);
    return;
  }
  Progress& progress = progress_[destination];
  switch (progress.state) {
    case State::Blocked:
      --blocked_;
      ready_.push_back({Kind::Fill, destination, 0});
      break;
    case State::Shadowed: ready_.push_back({Kind::CopyBack, destination, progress.shadow}); break;
    case State::Claimed: break;  // Its shadow is being filled; finishing that comes back here.
  }
  progress.state = State::Claimed;
}

uint32_t CompactionSchedule::chooseToShadow() {
  // Where objects slide by more than a region, it takes a run of shadows to cut the chain.
  while (!justShadowed_.empty()) {
    const uint32_t above = justShadowed_.back() + 1;
    justShadowed_.pop_back();
    if (above < progress_.size() && progress_[above].state == State::Blocked) return above;
  }
  uint32_t middle = 0;
  uint32_t longest = 0;
  uint32_t length = 0;
  for (uint32_t index = 0; index < progress_.size(); ++index) {
    length = progress_[index].state == State::Blocked ? length + 1 : 0;
    if (length > longest) {
      longest = length;
      middle = index - (length / 2);
    }
  }
  return middle;
}

}  // namespace weir::runtime
