// Which worker fills which region when, with shadow regions.
//
// A destination can be filled in place only once the others have read all they need from it. Where
// little is garbage, that chains the regions one behind another and leaves one worker busy. So a
// worker with nothing ready fills an empty region, a shadow, in place of a blocked destination, and
// the shadow is copied back once its target is free.
//
// Filling a shadow reads its sources, which frees the destinations above it. So the schedule starts
// shadows in the middle of the longest blocked stretch: a few there cut the chain in two, and both
// halves go on in place. Shadowing the next region in line would copy every other region twice.
//
// It finishes without any shadow, since the lowest unfilled destination waits only for lower ones.
// It has no threads or locks of its own, so one caller at a time decides each copy-back, and a
// simulation can drive it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/common/region_dependencies.h"

namespace weir::runtime {

struct CompactionTask {
  enum class Kind : uint8_t { Fill, FillShadow, CopyBack };

  Kind kind = Kind::Fill;
  uint32_t destination = 0;  // An index into RegionDependencies::destinations.
  uint32_t shadow = 0;       // A region, unless the kind is Fill.
};

class CompactionSchedule {
 public:
  CompactionSchedule(const RegionDependencies& dependencies, bool useShadows);

  /// Claims a task. There must be one.
  CompactionTask next();
  void finish(const CompactionTask& task);

  /// If not, there may be once another has finished.
  bool hasTask() const { return !ready_.empty() || (blocked_ > 0 && !shadows_.empty()); }
  bool done() const { return unfinished_ == 0; }

 private:
  enum class State : uint8_t { Blocked, Claimed, Shadowed };
  struct Progress {
    State state = State::Blocked;
    uint32_t shadow = 0;
  };
  static constexpr uint32_t kNone = ~uint32_t{0};

  void onVacated(uint32_t region);
  uint32_t chooseToShadow();

  const RegionDependencies& dependencies_;
  bool useShadows_;
  std::vector<uint32_t> readers_;        // By region: the other destinations yet to read it.
  std::vector<uint32_t> destinationAt_;  // By region.
  std::vector<Progress> progress_;       // By destination.
  std::vector<CompactionTask> ready_;
  std::vector<uint32_t> shadows_;
  std::vector<uint32_t> justShadowed_;  // Destinations.
  size_t blocked_;
  size_t unfinished_;
};

}  // namespace weir::runtime
