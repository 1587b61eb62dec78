#include "runtime/full/compaction_plan.h"

#include <algorithm>

namespace weir::runtime {
namespace {

constexpr size_t kBlockSize = MarkBitmap::kBlockSize;

uint16_t* blockEntries(const Heap& heap, const Region& region) {
  return heap.blockTable() + (heap.indexOf(region.bottom) * MarkBitmap::kBlocksPerRegion);
}

}  // namespace

CompactionPlan::CompactionPlan(const Heap& heap, WorkerPool& pool, unsigned workers, bool moveLarge)
    : heap_(heap), entries_(heap.regionCount()), holdsLarge_(heap.regionCount()) {
  const std::vector<Region> used = heap.usedRegions();
  std::vector<size_t> liveBytes(used.size());
  pool.forEach(workers, used.size(),
               [&](size_t index, unsigned) { liveBytes[index] = summarise(used[index]); });

  for (const Region& region : used) {
    if (region.largeObject == 0 || !heap.marks().isMarked(region.largeObject)) continue;
    holdsLarge_[heap.indexOf(region.bottom)] = true;
    largeRegions_.push_back(region);
  }
  std::vector<bool> busy = holdsLarge_;
  for (size_t index = 0; index < used.size(); ++index) {
    if (used[index].largeObject != 0 || liveBytes[index] == 0) continue;
    place(used[index], liveBytes[index]);
    busy[heap.indexOf(used[index].bottom)] = true;
  }
  placeLargeObjects(moveLarge);

  dependencies_.regionCount = heap.regionCount();
  for (const auto& destination : dependencies_.destinations) busy[destination.region] = true;
  for (uint32_t region = 0; region < heap.regionCount(); ++region) {
    if (!busy[region]) dependencies_.empty.push_back(region);
  }
}

// Fills in the region's part of the block table, and returns its live bytes.
size_t CompactionPlan::summarise(const Region& region) const {
  uint16_t* entry = blockEntries(heap_, region);
  const MarkBitmap marks = heap_.marks();
  size_t words = 0;
  uint64_t carry = 0;
  for (Address block = region.bottom; block < region.top; block += kBlockSize) {
    const uint64_t bits = marks.bits(block);
    // The last word of an object from the block before does not show in this block's own bits.
    words += carry & ~bits;
    *entry++ = static_cast<uint16_t>(words);
    words += std::popcount(bits | (bits << 1));
    carry = bits >> 63;
  }
  return words * kWordSize;
}

// The last object of the region that has at most `liveBytes` before it.
Address CompactionPlan::lastObjectWithin(const Region& region, size_t liveBytes) const {
  const std::span<const uint16_t> entries(
      blockEntries(heap_, region), alignUp(region.top - region.bottom, kBlockSize) / kBlockSize);
  const auto beyond = std::ranges::upper_bound(entries, liveBytes / kWordSize);
  // The region's first object qualifies, so this ends.
  for (Address block = region.bottom + ((beyond - entries.begin()) * kBlockSize);;) {
    block -= kBlockSize;
    for (uint64_t starts = heap_.marks().startsIn(block); starts != 0;
         starts ^= std::bit_floor(starts)) {
      const Address object = block + ((std::bit_width(starts) - 1) * kWordSize);
      if (forwarding().liveBefore(object) <= liveBytes) return object;
    }
  }
}

void CompactionPlan::openDestination() {
  auto& destinations = dependencies_.destinations;
  uint32_t region = destinations.empty() ? 0 : destinations.back().region + 1;
  while (holdsLarge_[region]) ++region;
  destinations.push_back({.region = region, .sources = {}});
  fills_.emplace_back();
}

void CompactionPlan::addRange(Range range, size_t liveBytes) {
  if (liveBytes == 0) return;
  dependencies_.destinations.back().sources.push_back(heap_.indexOf(range.from));
  fills_.back().ranges.push_back(range);
  fills_.back().bytes += liveBytes;
}

// A region's objects fit in one region, so they need at most one new destination, and that is never
// above the region itself.
void CompactionPlan::place(const Region& region, size_t liveBytes) {
  const auto cursor = [this] {
    return heap_.bottomOf(dependencies_.destinations.back().region) + fills_.back().bytes;
  };
  if (fills_.empty()) openDestination();
  Forwarding::Entry& entry = entries_[heap_.indexOf(region.bottom)];
  entry.lower = cursor();
  const size_t room = kRegionSize - fills_.back().bytes;
  if (liveBytes <= room) {
    addRange({region.bottom, region.top}, liveBytes);
    return;
  }
  entry.split = lastObjectWithin(region, room);
  const size_t lowerBytes = forwarding().liveBefore(entry.split);
  addRange({region.bottom, entry.split}, lowerBytes);
  openDestination();
  entry.upper = cursor() - lowerBytes;
  addRange({entry.split, region.top}, liveBytes - lowerBytes);
}

void CompactionPlan::placeLargeObjects(bool move) {
  const auto& destinations = dependencies_.destinations;
  const Address floor = heap_.bottomOf(destinations.empty() ? 0 : destinations.back().region + 1);
  Address ceiling = heap_.bottomOf(heap_.regionCount());
  for (auto region = largeRegions_.rbegin(); region != largeRegions_.rend(); ++region) {
    const Address object = region->largeObject;
    if (region->bottom != object) continue;
    const size_t size = heap_.types().sizeOf(object);
    const Address packed = ceiling - alignUp(size, kRegionSize);
    ceiling = move && packed >= floor ? packed : object;
    entries_[heap_.indexOf(object)].lower = ceiling;
    largeObjects_.push_back({.from = object, .to = ceiling, .size = size});
  }
}

std::vector<Region> CompactionPlan::resultingRegions() const {
  std::vector<Region> regions;
  for (size_t index = 0; index < fills_.size(); ++index) {
    const Address bottom = heap_.bottomOf(dependencies_.destinations[index].region);
    regions.push_back({.bottom = bottom, .top = bottom + fills_[index].bytes});
  }
  for (const LargeObject& large : largeObjects_) {
    const Address end = large.to + large.size;
    for (Address bottom = large.to; bottom < end; bottom += kRegionSize) {
      regions.push_back(
          {.bottom = bottom, .top = std::min(bottom + kRegionSize, end), .largeObject = large.to});
    }
  }
  std::ranges::sort(regions, {}, &Region::bottom);
  return regions;
}

}  // namespace weir::runtime
