#pragma once

#include <cstdint>
#include <vector>

namespace weir::runtime {

/// Which regions a compaction reads to fill which. Regions go by their index in the heap.
struct RegionDependencies {
  struct Destination {
    uint32_t region = 0;
    std::vector<uint32_t> sources;  // Ascending, and none below `region`.
  };

  uint32_t regionCount = 0;
  std::vector<Destination> destinations;  // Ascending.
  std::vector<uint32_t> empty;            // Neither read nor filled, so free to serve as shadows.
};

}  // namespace weir::runtime
